#include "control/fleet/record.h"

#include <inttypes.h>
#include <sodium.h>

#include "control/base/memory.h"
#include "control/rooms/labels.h"

#define COPY_TEXT(to, from) format_into(to, sizeof(to), "%s", from)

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

struct room_record record_of_room(const struct mirror *mirror, const struct local_room *room)
{
	bool is_orphan = room->presence == PRESENCE_ORPHANED;
	struct room_record record = {
		.location = location_here(mirror, room->core),
		.epoch = room->epoch,
		.close = !is_orphan && room->state >= ROOM_CLOSING,
		.former_owner_count = room->directory.former_owner_count,
		.created_unix_ms = room->identity.created_unix_ms,
		.tick_hz = room->tick_hz,
		.seats = room->seats,
		.history_kb = room->history_kb,
		.reserved_kb = room->reserved_kb,
		.free_seats = room->free_seats,
		.offered_in = room_takes_joins(room) ? mirror->config->node.region : NULL,
		.metadata = room->metadata,
	};
	memcpy(record.instance, room->identity.instance, INSTANCE_BYTES);
	memcpy(record.former_owners, room->directory.former_owners, sizeof record.former_owners);
	COPY_TEXT(record.room, room->identity.name);
	COPY_TEXT(record.state, is_orphan ? "orphaned" : room_state_name(room->state));
	COPY_TEXT(record.standby, room->standby.name);
	COPY_TEXT(record.mode, room_mode_name(room->mode));
	COPY_TEXT(record.labels, room->identity.labels);
	COPY_TEXT(record.key, room->identity.key);
	return record;
}

struct core_text core_to_text(const struct location *location)
{
	struct core_text out;
	char address[ADDRESS_TEXT_BYTES];

	format_into(out.text, sizeof out.text, "%u", location->core);
	for (unsigned i = 0; i < location->addresses.count; i++) {
		size_t used = strlen(out.text);
		format_into(out.text + used, sizeof out.text - used, " %s",
			    address_format(&location->addresses.addresses[i], address));
	}
	return out;
}

char *record_write_run(const struct room_record *record)
{
	char owners[FORMER_OWNERS_MAX * (sizeof "4294967295:" + sizeof(config_name))] = "";
	for (unsigned i = 0; i < record->former_owner_count; i++) {
		size_t used = strlen(owners);
		format_into(owners + used, sizeof owners - used, "%s%u:%s", i ? "," : "",
			    record->former_owners[i].epoch, record->former_owners[i].node);
	}
	char offer[2 * sizeof(config_name)] = "";
	if (record->offered_in)
		format_into(offer, sizeof offer, "%s\1%s", record->key, record->offered_in);
	return allocate_text("%s\t%s\t%s\t%u\t%s\t%s\t%s\t%s\t%s\t%u\t%u\t%s", record->state,
			     record->location.node, boot_to_text(record->location.boot_id).text,
			     record->epoch, core_to_text(&record->location).text,
			     record->close ? "close" : "", record->standby, owners, offer,
			     record->seats, record->reserved_kb, record->labels);
}

char *record_write_description(const struct room_record *record, const json_t *replay)
{
	char *replay_text =
		replay ? json_dumps(replay, JSON_ENCODE_ANY | JSON_COMPACT | JSON_STYLE) : NULL;
	char *text =
		allocate_text("%s\t%s\t%" PRIu64 "\t%s\t%s\t%u\t%u\t%s\t%u\t%s", record->room,
			      instance_to_text(record->instance).text, record->created_unix_ms,
			      replay_text ?: "", record->mode, record->tick_hz, record->history_kb,
			      record->key, record->free_seats, record->metadata ?: "null");
	free(replay_text);
	return text;
}

/* Cuts the next field off `rest`. After the last, all are empty. */
static char *take(char **rest, const char *separator)
{
	return strsep(rest, separator) ?: (char *)"";
}

static uint64_t take_number(char **rest, const char *separator)
{
	return strtoull(take(rest, separator), NULL, 10);
}

static void read_core(struct location *location, char *field)
{
	location->core = *field ? (unsigned)take_number(&field, " ") : 0;
	while (field && *field)
		addresses_add(&location->addresses, take(&field, " "), 0);
}

static void read_former_owners(struct room_record *record, char *field)
{
	record->former_owner_count = 0;
	while (field && *field && record->former_owner_count < FORMER_OWNERS_MAX) {
		struct former_owner *owner = &record->former_owners[record->former_owner_count++];
		owner->epoch = (uint32_t)take_number(&field, ":");
		COPY_TEXT(owner->node, take(&field, ","));
	}
}

bool record_read_run(struct room_record *record, const char *text)
{
	char *copy = must(strdup(text)), *rest = copy;

	record->location = (struct location){0};
	COPY_TEXT(record->state, take(&rest, "\t"));
	COPY_TEXT(record->location.node, take(&rest, "\t"));
	record->location.boot_id = strtoull(take(&rest, "\t"), NULL, 16);
	record->epoch = (uint32_t)take_number(&rest, "\t");
	read_core(&record->location, take(&rest, "\t"));
	record->close = *take(&rest, "\t");
	COPY_TEXT(record->standby, take(&rest, "\t"));
	read_former_owners(record, take(&rest, "\t"));
	take(&rest, "\t"); /* the offer, which only scripts need */
	record->seats = (uint32_t)take_number(&rest, "\t");
	record->reserved_kb = (uint32_t)take_number(&rest, "\t");
	COPY_TEXT(record->labels, take(&rest, "\t"));
	free(copy);
	return *text;
}

static void read_description(struct room_record *record, const char *text)
{
	char *copy = must(strdup(text)), *rest = copy;

	COPY_TEXT(record->room, take(&rest, "\t"));
	instance_from_text(record->instance, take(&rest, "\t"));
	record->created_unix_ms = take_number(&rest, "\t");
	take(&rest, "\t"); /* the replay, which only a `relay_lost` needs */
	COPY_TEXT(record->mode, take(&rest, "\t"));
	record->tick_hz = (uint32_t)take_number(&rest, "\t");
	record->history_kb = (uint32_t)take_number(&rest, "\t");
	COPY_TEXT(record->key, take(&rest, "\t"));
	record->free_seats = (uint32_t)take_number(&rest, "\t");
	free(copy);
}

json_t *record_json(const char *run, const char *description)
{
	struct room_record record = {0};
	record_read_run(&record, run);
	read_description(&record, description);
	json_t *json = json_object();
	put_text(json, "room", record.room);
	put_location(json, &record.location);
	put_text(json, "state", record.state);
	if (record_is(&record, "placing")) {
		put(json, "instance", json_sprintf("placing:%s", record.room));
		return json;
	}
	put_text(json, "instance", instance_to_text(record.instance).text);
	put_text(json, "mode", record.mode);
	put_number(json, "tick_hz", record.tick_hz);
	put_number(json, "queue", record.location.core);
	put_number(json, "epoch", record.epoch);
	put_text(json, "standby", *record.standby ? record.standby : NULL);
	put_number(json, "created_unix_ms", record.created_unix_ms);
	put_number(json, "seat_count", record.seats);
	put_number(json, "history_kb", record.history_kb);
	put_number(json, "free_seats", record.free_seats);
	put_text(json, "key", *record.key ? record.key : NULL);
	const char *last = strrchr(description, '\t') ?: "";
	put(json, "metadata",
	    json_loads(last, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) ?: json_null());
	if (*record.labels) {
		struct label_list labels = labels_from_text(record.labels);
		put(json, "labels", labels_to_json(&labels));
	}
	return json;
}

struct ipc_room_node record_room_node(const struct room_record *record)
{
	struct ipc_room_node where = {.epoch = record->epoch};

	memcpy(where.instance, record->instance, INSTANCE_BYTES);
	if (!record_is(record, "orphaned") && !record_is(record, "ended"))
		where.node = record->location.addresses;
	return where;
}
