/* Where a room is in its engine, for a host that wants to tell the room's datagrams from others. */
#pragma once

#include "rooms/engine.h"

struct room_location {
	uint32_t index;
	uint8_t instance[INSTANCE_BYTES];
	uint32_t first_connection, connection_count;
	unsigned peer_count;
};

/*
 * Finds a room that has not ended, and changes nothing. It is quick if `location` is already right.
 * `peers`, unless NULL, gets the addresses of the connected seats: at most SEATS_MAX.
 */
bool engine_locate_room(const struct engine *engine, const char *name,
			struct room_location *location, struct address *peers);
