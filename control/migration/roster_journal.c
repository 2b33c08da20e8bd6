#include "control/migration/roster_journal.h"

#include <sodium.h>

#include "control/api/operations.h"
#include "control/base/memory.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"

struct mending {
	struct node *node;
	json_t *changes;
	bool close;
	unsigned core;
	struct room_command command;
	size_t next;
	uint64_t tried; /* the seat's standing when `next` was last worked on, plus 1; or 0 */
	uint64_t standings[SEATS_MAX]; /* as last reported; 0 if free */
};

void amendments_note(struct node *node, const struct report *report, const struct seat_report *seat,
		     struct bytes metadata)
{
	json_t *change = json_object();
	put_number(change, "seat", seat->seat);
	put_number(change, "generation", seat->generation);
	put_text(change, "player", seat->name);
	put_number(change, "role", seat->role);
	put(change, "metadata", hex_to_json(metadata));
	put(change, "kicked", json_boolean(seat->state == SEAT_LEFT));

	char *text = json_into_text(change);
	redis_run(node->redis, SCRIPT_journal, NO_WORDS,
		  WORDS(instance_to_text(report->room.identity.instance).text, text), NULL, NULL);
	free(text);
}

static dataplane_answered go_on;

/* Grows with every change to a seat: each new holder, and each holder's leaving. */
static uint64_t standing(uint64_t generation, bool left)
{
	return 2 * generation + left;
}

static void note_standings(struct mending *mending, const struct report *report)
{
	for (unsigned i = 0; i < report->room.seat_count; i++) {
		const struct seat_report *seat = &report->seats[i].seat;
		if (seat->seat < SEATS_MAX)
			mending->standings[seat->seat] =
				standing(seat->generation, seat->state == SEAT_LEFT);
	}
}

static void seat_again(struct mending *mending, const struct report *report, const json_t *change,
		       uint16_t replaces)
{
	const char *hex = text_at(change, "metadata");
	uint8_t metadata[METADATA_BYTES_MAX];
	struct entrant entrant = {.name = text_at(change, "player"),
				  .role = (enum role)number_at(change, "role"),
				  .generation = (uint32_t)number_at(change, "generation"),
				  .metadata.data = metadata};

	sodium_hex2bin(metadata, sizeof metadata, hex, strlen(hex), NULL, &entrant.metadata.size,
		       NULL);
	struct room room = room_of_report(report);
	seat_ask(mending->node, &room, &entrant, replaces, go_on, mending);
}

/* Takes a seat one step towards the change. False if it is there, or the last step did nothing. */
static bool step(struct mending *mending, const struct report *report, const json_t *change)
{
	uint64_t generation = (uint64_t)number_at(change, "generation");
	uint64_t seat = (uint64_t)number_at(change, "seat");
	uint64_t present = seat < SEATS_MAX ? mending->standings[seat] : UINT64_MAX;

	if (present >= standing(generation, json_is_true(json_object_get(change, "kicked"))) ||
	    present < mending->tried)
		return false;
	mending->tried = present + 1;
	mending->command.seat = (uint16_t)seat;
	if (present < standing(generation, false))
		seat_again(mending, report, change, present ? mending->command.seat : NO_SEAT);
	else
		dataplane_ask(mending->node->dataplane, IPC_KICK, mending->core,
			      BYTES_OF(mending->command), go_on, mending);
	return true;
}

static void ask(struct mending *mending, enum ipc_type type)
{
	dataplane_ask(mending->node->dataplane, type, mending->core, BYTES_OF(mending->command),
		      go_on, mending);
}

static void go_on(void *context, const struct report *report, enum engine_error error)
{
	struct mending *mending = context;
	if (!report && error && mending->tried) {
		mending->next++;
		mending->tried = 0;
		ask(mending, IPC_DESCRIBE);
		return;
	}
	if (report)
		note_standings(mending, report);
	for (; report && mending->next < json_array_size(mending->changes); mending->next++) {
		if (step(mending, report, json_array_get(mending->changes, mending->next)))
			return;
		mending->tried = 0;
	}
	if (report && mending->close) {
		mending->close = false;
		ask(mending, IPC_CLOSE);
		return;
	}
	json_decref(mending->changes);
	free(mending);
}

void amendments_apply(struct node *node, const struct room *room, const json_t *record,
		      const char *changes)
{
	bool close = json_is_true(json_object_get(record, "close"));
	if (room->state >= ROOM_CLOSING || (!close && !*changes))
		return;

	struct mending *mending = allocate_zeroed(sizeof *mending);
	*mending = (struct mending){.node = node,
				    .changes = json_loads(changes, 0, NULL),
				    .close = close,
				    .core = room->core,
				    .command = room_command_for(&room->identity)};
	ask(mending, IPC_DESCRIBE);
}
