/*
 * A state room's snapshot. Its log holds no game, so the relay makes one itself from the roster.
 * It is made when a joining seat needs it, and kept only while some seat is loading it.
 */
#pragma once

#include "rooms/room/room.h"

/* Whether a newcomer is served sooner by a snapshot than by the whole log. */
bool roster_snapshot_is_shorter(const struct room *room);

/* One from which the log leads to the present. NULL if no frame is sealed, or memory is short. */
const struct snapshot *roster_snapshot_get(struct room *room);

/* Housekeeping: frees it if nobody is loading it. */
void roster_snapshot_poll(struct room *room);

/* Also for a room without one. */
void roster_snapshot_free(struct room *room);
