/* A room's record in Redis, and the parts of it that say where the room is. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/mirror.h"

struct instance_text {
	char text[2 * INSTANCE_BYTES + 1];
};

struct instance_text instance_to_text(const uint8_t instance[INSTANCE_BYTES]);

/* False, with zeros in `instance`, if the text is none. */
bool instance_from_text(uint8_t instance[INSTANCE_BYTES], const char *text);

json_t *addresses_json(struct node_addresses node);

/* Adds `node`, `boot` and `addresses`: this node's, with the ports of that core. */
void put_location(json_t *object, const struct mirror *mirror, unsigned core);

/* An object's `addresses`, with `cores_on` added to each port. */
struct node_addresses addresses_at(const json_t *object, unsigned cores_on);

/* An object's `boot`. */
uint64_t boot_at(const json_t *object);

json_t *record_json(const struct mirror *mirror, const struct local_room *room);

/* Where a record says that its room is. No address if it is nowhere. */
struct ipc_room_node record_room_node(const json_t *record);
