/* Keeps spectators behind by time, not by frames, which stop when a room pauses or waits. */
#pragma once

#include "rooms/room/room.h"

size_t delay_line_bytes(const struct room_settings *settings);
void delay_line_init(struct room *room, void *memory);

/* After each tick of a room that has a spectator delay: moves the spectators' horizon on. */
void delay_line_step(struct room *room);

/* Fills the line for a room that has come here with frames already sealed. */
void delay_line_resume(struct room *room);
