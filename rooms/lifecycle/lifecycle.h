/* A room's way from waiting through running to closed, and the timeouts that move it along. */
#pragma once

#include "rooms/room/room.h"

enum engine_error lifecycle_set_paused(struct room *room, bool paused);
void lifecycle_end(struct room *room, enum reason reason);

/* A room that is waiting with nobody connected ticks once a second, keeping its phase. */
void lifecycle_idle(struct room *room);
void lifecycle_wake(struct room *room);

/* Acts on whatever has timed out or become true. Returns when to call again. */
uint64_t lifecycle_poll(struct room *room);

/* The same for a room that has closed or moved. False once it may be destroyed. */
bool lifecycle_linger(struct room *room);

/* For a room that comes from another node, once it has its state and frames: sets its deadlines. */
void lifecycle_restore(struct room *room, const struct checkpoint_room *saved,
		       enum reason end_reason);
