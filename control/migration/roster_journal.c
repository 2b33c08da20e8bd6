#include "control/migration/roster_journal.h"

#include <sodium.h>

#include "control/fleet/directory.h"
#include "control/rooms/commands.h"

struct journal_replay {
	const struct mirror *mirror;
	json_t *changes;
	bool close;
	unsigned core;
	struct room_command command;
	size_t next;
	uint64_t tried; /* the seat's version when `next` was last worked on, plus 1; or 0 */
	uint64_t versions[SEATS_MAX]; /* as last reported; 0 if free */
};

void roster_journal_add(struct redis_session *redis, const struct ipc_answer *answer,
			const struct seat_report *seat, struct bytes metadata)
{
	json_t *change = json_object();
	put_number(change, "seat", seat->seat);
	put_number(change, "generation", seat->generation);
	put_text(change, "player", seat->name);
	put_number(change, "role", seat->role);
	put(change, "metadata", hex_to_json(metadata));
	put(change, "kicked", json_boolean(seat->state == SEAT_LEFT));

	char *text = json_into_text(change);
	struct instance_text instance = instance_to_text(answer->report->room.identity.instance);
	uint64_t serial = session_run(redis, SCRIPT_journal, NO_WORDS, WORDS(instance.text, text),
				      NULL, NULL);
	if (answer->room && seat->state != SEAT_LEFT)
		directory_note_ticket(answer->room, serial);
	free(text);
}

static dataplane_answered on_answer;

static void ask(struct journal_replay *replay, enum ipc_type type)
{
	dataplane_ask(replay->mirror->link, type, replay->core, BYTES_OF(replay->command),
		      on_answer, replay);
}

/* Grows with every change to a seat: each new holder, and each holder's leaving. */
static uint64_t seat_version(uint64_t generation, bool left)
{
	return 2 * generation + left;
}

static void note_versions(struct journal_replay *replay, const struct room_report *report)
{
	for (unsigned i = 0; i < report->room.seat_count; i++) {
		const struct seat_report *seat = &report->seats[i].seat;
		if (seat->seat < SEATS_MAX)
			replay->versions[seat->seat] =
				seat_version(seat->generation, seat->state == SEAT_LEFT);
	}
}

static void seat_again(struct journal_replay *replay, const struct room_report *report,
		       const json_t *change, uint16_t replaces)
{
	const char *hex = text_at(change, "metadata");
	uint8_t metadata[METADATA_BYTES_MAX];
	struct requested_seat player = {.name = text_at(change, "player"),
					.role = (enum role)number_at(change, "role"),
					.generation = (uint32_t)number_at(change, "generation"),
					.metadata.data = metadata};

	sodium_hex2bin(metadata, sizeof metadata, hex, strlen(hex), NULL, &player.metadata.size,
		       NULL);
	struct local_room room = room_of_report(report);
	room_ask_seat(replay->mirror, &room, &player, replaces, on_answer, replay);
}

/* Takes a seat one step towards the change. False if it is there, or the last step did nothing. */
static bool step(struct journal_replay *replay, const struct room_report *report,
		 const json_t *change)
{
	uint64_t generation = (uint64_t)number_at(change, "generation");
	uint64_t seat = (uint64_t)number_at(change, "seat");
	uint64_t present = seat < SEATS_MAX ? replay->versions[seat] : UINT64_MAX;

	if (present >= seat_version(generation, json_is_true(json_object_get(change, "kicked"))) ||
	    present < replay->tried)
		return false;
	replay->tried = present + 1;
	replay->command.seat = (uint16_t)seat;
	if (present < seat_version(generation, false))
		seat_again(replay, report, change, present ? replay->command.seat : NO_SEAT);
	else
		ask(replay, IPC_KICK);
	return true;
}

static void on_answer(void *context, const struct ipc_answer *answer)
{
	struct journal_replay *replay = context;
	const struct room_report *report = answer->report;
	if (answer->kind == ANSWER_ERROR && replay->tried) {
		replay->next++;
		replay->tried = 0;
		ask(replay, IPC_DESCRIBE);
		return;
	}
	if (report)
		note_versions(replay, report);
	for (; report && replay->next < json_array_size(replay->changes); replay->next++) {
		if (step(replay, report, json_array_get(replay->changes, replay->next)))
			return;
		replay->tried = 0;
	}
	if (report && replay->close) {
		replay->close = false;
		ask(replay, IPC_CLOSE);
		return;
	}
	json_decref(replay->changes);
	free(replay);
}

void roster_journal_replay(const struct mirror *mirror, const struct local_room *room, bool close,
			   const char *changes)
{
	if (room->state >= ROOM_CLOSING || (!close && !*changes))
		return;

	struct journal_replay *replay = allocate_zeroed(sizeof *replay);
	*replay = (struct journal_replay){.mirror = mirror,
					  .changes = json_loads(changes, 0, NULL),
					  .close = close,
					  .core = room->core,
					  .command = room_command_for(&room->identity)};
	ask(replay, IPC_DESCRIBE);
}
