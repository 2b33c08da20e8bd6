/* A room's memory: reserving it, finding it by instance, and giving it back. */
#pragma once

#include "rooms/room/room.h"

/* Reserves all that the room will need. `roster_bytes` is for the seats it starts with. */
enum engine_error room_create(struct engine *engine, const struct ipc_create *request,
			      size_t roster_bytes, uint32_t epoch, struct room **created);

struct room *room_find(struct engine *engine, const uint8_t instance[INSTANCE_BYTES]);

/* Ends the room's clock. It stays, closed or moved, until control releases it. */
void room_stop(struct room *room, enum room_state state);
void room_destroy(struct room *room);
