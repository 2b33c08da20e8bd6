#include "control/fleet/record.h"

#include <event2/util.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sodium.h>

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

void put_location(json_t *object, const struct mirror *mirror, unsigned core)
{
	char text[ADDRESS_TEXT_BYTES];
	put_text(object, "node", mirror->config->node.name);
	if (!mirror->hello.address_count)
		return;

	json_t *addresses = json_array();
	struct node_addresses own = mirror_core_addresses(mirror, core);
	for (unsigned i = 0; i < own.count; i++)
		json_array_append_new(addresses,
				      json_string(address_format(&own.addresses[i], text)));
	put(object, "addresses", addresses);
	put(object, "boot", json_sprintf("%016" PRIx64, mirror->hello.boot_id));
}

static bool read_address(struct address *address, const char *text)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} parsed;
	int size = sizeof parsed;

	if (!text || evutil_parse_sockaddr_port(text, &parsed.any, &size) != 0)
		return false;
	if (parsed.any.sa_family == AF_INET) {
		*address = address_from_ipv4((const uint8_t *)&parsed.v4.sin_addr,
					     ntohs(parsed.v4.sin_port));
	} else {
		memcpy(address->ip, &parsed.v6.sin6_addr, sizeof address->ip);
		address->port = ntohs(parsed.v6.sin6_port);
	}
	return true;
}

struct node_addresses addresses_at(const json_t *object, unsigned cores_on)
{
	const json_t *texts = json_object_get(object, "addresses");
	struct node_addresses found = {0};
	for (size_t i = 0; i < TICKET_ADDRESSES_MAX; i++) {
		struct address address;
		if (!read_address(&address, json_string_value(json_array_get(texts, i))) ||
		    !address.port || cores_on > (unsigned)(UINT16_MAX - address.port))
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
