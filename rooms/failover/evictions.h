/*
 * Makes a kick or a replacement outlast a checkpoint from before it. A player's is in the log as
 * LEFT. These are the rest: a spectator's, and any while the room seals no frames.
 */
#pragma once

#include "rooms/room/frame_writer.h"

struct seat;

void evictions_note(struct room *room, struct seat *seat, enum reason reason);

/* Writes the spectators' that are not in the log yet, and reads them back from a record. */
void evictions_log(struct room *room, struct frame_writer *frame);
void evictions_replay(struct room *room, struct bytes entries);
