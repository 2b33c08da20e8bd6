/* The changes of a seat's holder, which concern every feature. */
#pragma once

#include "rooms/room/room.h"

/* Wipes the seat for a new holder, and tells nobody. */
void seat_reset(struct room *room, struct seat *seat, enum role role, uint32_t generation);
void seat_reserve(struct room *room, struct seat *seat, const struct seat_request *request);
void seat_connect(struct room *room, struct seat *seat);
void seat_leave(struct room *room, struct seat *seat, enum reason reason);

/* Puts the holder out at once, with the inputs that it has waiting. */
void seat_evict(struct room *room, struct seat *seat, enum reason reason);
