/* A room's way from waiting through running to closed, and the timeouts that move it along. */
#pragma once

#include "rooms/room/room.h"

/* The room then waits for no more players, but still for its first, and for those who load. */
enum engine_error lifecycle_request_start(struct room *room);

enum engine_error lifecycle_set_paused(struct room *room, bool paused);
void lifecycle_end(struct room *room, enum reason reason);

/* Control is told of the free seat once another player could take it. */
void lifecycle_note_departure(struct room *room);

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
