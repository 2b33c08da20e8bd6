/*
 * A room's record in Redis. It is two lines of fields with tabs between them, which Lua splits many
 * times faster than it decodes JSON:
 *
 *   the run:          state, node, boot, epoch, core, close, standby, former owners, offer, seats,
 *                     reserved_kb, labels
 *   the description:  room, instance, created_unix_ms, replay, mode, tick_hz, history_kb, key,
 *                     free_seats, metadata
 *
 * The run has all that a takeover reads, and nothing that few rooms would share.
 * `core` is its number and then its addresses, with spaces between. The former owners are
 * `epoch:node`, with commas between. `replay` is recorder_record_json().
 * `offer` is the key, a byte 1 and the node's region, while the room takes joins. `metadata` is
 * JSON.
 */
#pragma once

#include "control/fleet/location.h"

enum { RECORD_WORD_BYTES = 16 };

struct room_record {
	uint8_t instance[INSTANCE_BYTES];
	config_name room;
	char state[RECORD_WORD_BYTES]; /* the room's, or one of lua/prelude/runs.lua */
	struct location location;
	uint32_t epoch;
	bool close; /* it is closing, or was when its owner died */
	config_name standby;
	struct former_owner former_owners[FORMER_OWNERS_MAX];
	unsigned former_owner_count;
	uint64_t created_unix_ms;
	char mode[RECORD_WORD_BYTES];
	uint32_t tick_hz, seats, history_kb, reserved_kb;
	char labels[LABELS_TEXT_BYTES];
	config_name key;
	uint32_t free_seats;
	/* These are only written. Each is NULL if the room has none. */
	const char *offered_in; /* a region, or "" */
	const char *metadata;
};

struct room_record record_of_room(const struct mirror *mirror, const struct local_room *room);

/* Each gives the text, for the caller to free. `replay` may be NULL. */
char *record_write_run(const struct room_record *record);
char *record_write_description(const struct room_record *record, const json_t *replay);

/* Sets only the run's fields, to zero where the text lacks them. False if it is empty. */
bool record_read_run(struct room_record *record, const char *text);

/* A record as `list` shows it. */
json_t *record_json(const char *run, const char *description);

static inline bool record_is(const struct room_record *record, const char *state)
{
	return strcmp(record->state, state) == 0;
}

/* Where a record says that its room is. No address if it is nowhere. */
struct ipc_room_node record_room_node(const struct room_record *record);

struct core_text {
	char text[16 + TICKET_ADDRESSES_MAX * ADDRESS_TEXT_BYTES];
};

/* The `core` field. */
struct core_text core_to_text(const struct location *location);

struct instance_text {
	char text[2 * INSTANCE_BYTES + 1];
};

struct instance_text instance_to_text(const uint8_t instance[INSTANCE_BYTES]);

/* False, with zeros in `instance`, if the text is none. */
bool instance_from_text(uint8_t instance[INSTANCE_BYTES], const char *text);
