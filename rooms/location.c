/* Finding a room by its name, for a capture. */
#include "rooms/engine.h"
#include "rooms/room/engine_state.h"

static bool is_open_under(const struct engine *engine, uint32_t index, const char *name)
{
	const struct room *room = &engine->rooms[index];
	return bit_test(engine->free_rooms.taken, index) && room->state != ROOM_CLOSED &&
	       room->state != ROOM_MOVED && strcmp(room->identity.name, name) == 0;
}

bool engine_locate_room(const struct engine *engine, const char *name,
			struct room_location *location, struct address *peers)
{
	uint32_t index = location->index;
	for (uint32_t next = 0; !is_open_under(engine, index, name); index = next++)
		if (next == engine->config.max_rooms)
			return false;

	const struct room *room = &engine->rooms[index];
	*location = (struct room_location){
		.index = index,
		.first_connection = (uint32_t)(room->seats - engine->seats),
		.connection_count = room->seat_count,
	};
	memcpy(location->instance, room->identity.instance, INSTANCE_BYTES);
	for (unsigned i = 0; peers && i < room->seat_count; i++)
		if (room->seats[i].state == SEAT_CONNECTED)
			peers[location->peer_count++] = peer_identity(&room->seats[i].peer);
	return true;
}
