/* Which seat a newcomer gets. */
#pragma once

#include "protocol/entry.h"
#include "rooms/room/room.h"

/* For a room's first seats. Control has seen to it that their names differ. */
enum engine_error seating_enroll(struct room *room, const struct seat_request *request,
				 struct bytes metadata);

/* As ipc_seat says. Unless it refuses, `*seat` is the one that the name now holds. */
enum engine_error seating_admit(struct room *room, const struct seat_request *request,
				struct bytes metadata, uint16_t replaces, struct seat **seat);

/* How many more players could be seated now. */
unsigned seating_count_free(const struct room *room);

/* For a room that comes from another node: one holder's SEAT entry. NULL if it cannot be. */
struct seat *seating_restore(struct room *room, const struct entry *entry);
