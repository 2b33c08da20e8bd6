/* What advance.c calls in the other files of tick/. */
#pragma once

#include "rooms/room/room.h"

/* As many as the widest vector hashes at once. */
enum { GROUP_ROOMS = 8 };

/* Seals the next frame of each room. */
void seal_frames(struct room *const *rooms, unsigned count);

/* Polls each feature of an open room, and sets the timer for the first that needs it again. */
void housekeeping_run(struct room *room);
