/* In a room with wait_ms: holding a frame for the players' inputs, and telling control for whom. */
#pragma once

#include "rooms/room/room.h"

/* At each tick: whether its frame is held for someone's input. */
bool hold_frame(struct room *room);

/* The seat has sent an input, or left. Ticks early if the frame was held for it alone. */
void hold_release_seat(struct room *room, struct seat *seat);

/* How long the frame has been held, if the room is holding it. */
uint32_t hold_elapsed_ms(const struct room *room);
