#include "control/fleet/record.h"

#include <event2/util.h>
#include <inttypes.h>
#include <sodium.h>

#include "common/socket_name.h"
#include "control/rooms/labels.h"
#include "control/rooms/report_json.h"

struct instance_text instance_to_text(const uint8_t instance[INSTANCE_BYTES])
{
	struct instance_text out;
	sodium_bin2hex(out.text, sizeof out.text, instance, INSTANCE_BYTES);
	return out;
}

bool instance_from_text(uint8_t instance[INSTANCE_BYTES], const char *text)
{
	size_t size = 0;
	if (sodium_hex2bin(instance, INSTANCE_BYTES, text, strlen(text), NULL, &size, NULL) == 0 &&
	    size == INSTANCE_BYTES)
		return true;
	memset(instance, 0, INSTANCE_BYTES);
	return false;
}

json_t *addresses_json(struct node_addresses node)
{
	char text[ADDRESS_TEXT_BYTES];
	json_t *json = json_array();
	for (unsigned i = 0; i < node.count; i++)
		json_array_append_new(json, json_string(address_format(&node.addresses[i], text)));
	return json;
}

void put_location(json_t *object, const struct mirror *mirror, unsigned core)
{
	put_text(object, "node", mirror->config->node.name);
	if (!mirror->hello.address_count)
		return;
	put(object, "addresses", addresses_json(mirror_core_addresses(mirror, core)));
	put(object, "boot", json_sprintf("%016" PRIx64, mirror->hello.boot_id));
}

struct node_addresses addresses_at(const json_t *object, unsigned cores_on)
{
	const json_t *texts = json_object_get(object, "addresses");
	struct node_addresses found = {0};
	for (size_t i = 0; i < TICKET_ADDRESSES_MAX; i++) {
		const char *text = json_string_value(json_array_get(texts, i));
		union socket_name name;
		if (!text || evutil_parse_sockaddr_port(text, &name.any, &(int){sizeof name}) != 0)
			continue;
		struct address address = socket_name_to_address(&name);
		if (!address.port || cores_on > (unsigned)(UINT16_MAX - address.port))
			continue;
		address.port += cores_on;
		found.addresses[found.count++] = address;
	}
	return found;
}

uint64_t boot_at(const json_t *object)
{
	return strtoull(text_at(object, "boot"), NULL, 16);
}

json_t *record_json(const struct mirror *mirror, const struct local_room *room)
{
	json_t *record = room_summary_json(mirror, room);
	put_location(record, mirror, room->core);
	put_number(record, "seat_count", room->seats);
	put_number(record, "history_kb", room->history_kb);
	if (*room->identity.labels) {
		struct label_list labels = labels_of_room(&room->identity);
		put(record, "labels", labels_to_json(&labels));
	}
	if (room->presence == PRESENCE_ORPHANED) {
		put_text(record, "state", "orphaned");
		json_object_set(record, "replay", room->replay.summary);
	}
	return record;
}

struct ipc_room_node record_room_node(const json_t *record)
{
	struct ipc_room_node where = {.epoch = (uint32_t)number_at(record, "epoch")};
	const char *state = text_at(record, "state");

	instance_from_text(where.instance, text_at(record, "instance"));
	if (strcmp(state, "orphaned") != 0 && strcmp(state, "ended") != 0)
		where.node = addresses_at(record, 0);
	return where;
}
