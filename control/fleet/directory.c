#include "control/fleet/directory.h"

#include "common/log.h"
#include "control/replay/recorder.h"

enum {
	NAMELESS_RETRY_MS = 2000,
	/* Stale rooms go a window at a time, so that no heartbeat or request waits long. */
	IN_FLIGHT_MAX = 2 * BATCH_ITEMS_MAX,
};

struct registration {
	struct directory *directory;
	struct room_ref ref;
	bool of_orphan;
	directory_registered *registered;
	void *context;
};

void directory_forget(struct local_room *room)
{
	if (room->directory.link.le_prev)
		LIST_REMOVE(room, directory.link);
	room->directory.link.le_prev = NULL;
}

void directory_mark_stale(struct directory *directory, struct local_room *room)
{
	directory_forget(room);
	if (room->state != ROOM_MOVED)
		LIST_INSERT_HEAD(&directory->stale, room, directory.link);
}

/* Until then a room could get no standby, nor the name of the one that it has. */
static bool knows_peers(const struct directory *directory)
{
	return directory->standbys->peers->due_ms;
}

/* A run after the first may have resumed from a checkpoint that lacks the newest tickets. */
static bool wants_journal(const struct local_room *room)
{
	return room->epoch > 1 && room->directory.state < REGISTERED;
}

/* As lua/register.lua takes it. */
static const char *ending_of(const struct local_room *room)
{
	if (room->directory.ending)
		return room->directory.ending;
	return room->directory.ending_is_void ? "void" : "";
}

static void note_registered(struct directory *directory, struct local_room *room,
			    const struct directory_answer *answer)
{
	bool is_nameless = answer->result == REGISTRATION_NAME_TAKEN;

	if (is_nameless && room->directory.state != REGISTERED_NAMELESS)
		log_warning("room %s is also open on another node, which keeps the name in Redis",
			    room->identity.name);
	if (is_nameless && !room->directory.link.le_prev)
		LIST_INSERT_HEAD(&directory->nameless, room, directory.link);
	room->directory.state = is_nameless ? REGISTERED_NAMELESS : REGISTERED;
	room->directory.handover_deadline_ms = 0;
	room->directory.former_owner_count = answer->record.former_owner_count;
	memcpy(room->directory.former_owners, answer->record.former_owners,
	       sizeof room->directory.former_owners);
}

static void take_result(struct directory *directory, struct local_room *room,
			enum registration_result result, const redisReply *reply)
{
	struct directory_answer answer = {result,
					  .is_handover = room->directory.handover_deadline_ms};

	record_read_run(&answer.record, reply_text(reply, 1));
	if (result != REGISTRATION_SUPERSEDED) {
		answer.journal = wants_journal(room) ? reply_text(reply, 2) : NULL;
		note_registered(directory, room, &answer);
	}
	directory->listener.answered(directory->listener.context, room, &answer);
}

static void on_registered(void *context, const redisReply *reply)
{
	struct registration *registration = context;
	struct directory *directory = registration->directory;
	struct local_room *room = room_of_ref(&registration->ref);
	enum registration_result result =
		room && reply ? SCRIPT_RESULT(reply, REGISTRATION_RESULTS) : REGISTRATION_UNKNOWN;

	directory->in_flight--;
	if (room && !reply)
		directory_mark_stale(directory, room);
	if (result != REGISTRATION_UNKNOWN && room->presence != PRESENCE_ORPHANED)
		take_result(directory, room, result, reply);
	if (registration->registered)
		registration->registered(registration->context, room, result);
	else if (result != REGISTRATION_UNKNOWN && registration->of_orphan)
		mirror_forget(directory->mirror, room);
	free(registration);
	if (reply)
		directory_send_stale(directory);
}

void directory_register(struct directory *directory, struct local_room *room,
			directory_registered *registered, void *context)
{
	struct registration *registration = allocate_zeroed(sizeof *registration);
	*registration =
		(struct registration){directory, room_ref_to(&directory->mirror->rooms, room),
				      room->presence == PRESENCE_ORPHANED, registered, context};
	if (room->state >= ROOM_CLOSING)
		standbys_remove(directory->standbys, room);
	else if (knows_peers(directory))
		standbys_add(directory->standbys, room);
	directory_forget(room);
	directory->in_flight++;
	if (!directory->lease->held || !knows_peers(directory) || room->state == ROOM_MOVED) {
		on_registered(registration, NULL);
		return;
	}
	struct room_record record = record_of_room(directory->mirror, room);
	json_t *replay = recorder_record_json(room);
	char *run = record_write_run(&record);
	char *description = record_write_description(&record, replay);
	struct instance_text instance = instance_to_text(record.instance);
	struct number_text deadline = number_to_text(room->directory.handover_deadline_ms);
	const char *right = room->directory.state == UNREGISTERED ? "" : "entitled";
	const char **values = WORDS(instance.text, run, description,
				    room->directory.handover_deadline_ms ? deadline.text : right,
				    ending_of(room), wants_journal(room) ? "journal" : "");

	room->directory.serial =
		session_batch(directory->redis, SCRIPT_register,
			      (struct batch_item){.values = values, on_registered, registration});
	if (registered)
		session_hurry(directory->redis);
	json_decref(replay);
	free(run);
	free(description);
}

void directory_commit(struct directory *directory, struct local_room *room, uint64_t deadline_ms)
{
	room->directory.handover_deadline_ms = deadline_ms;
	if (deadline_ms) {
		directory_register(directory, room, NULL, NULL);
		return;
	}
	room->directory.state = UNREGISTERED_ENTITLED;
	directory_mark_stale(directory, room);
	directory_send_stale(directory);
}

void directory_hold_ending(struct directory *directory, struct local_room *room, json_t *event)
{
	free(room->directory.ending);
	room->directory.ending = json_into_text(event);
	directory_register(directory, room, NULL, NULL);
	session_hurry(directory->redis);
}

void directory_note_ticket(struct local_room *room, uint64_t serial)
{
	free(room->directory.ending);
	room->directory.ending = NULL;
	room->directory.ending_is_void = true;
	room->directory.serial = serial;
}

void directory_unregister(struct directory *directory, const char *instance)
{
	session_batch(directory->redis, SCRIPT_unregister,
		      (struct batch_item){.values = WORDS(instance)});
}

void directory_cancel_reservation(struct directory *directory, const char *name)
{
	char *reservation = allocate_text("placing:%s", name);
	directory_unregister(directory, reservation);
	free(reservation);
}

/* A rollback can bring back the record of a room that has only just stopped. */
static bool is_here(const struct directory *directory, const uint8_t instance[INSTANCE_BYTES])
{
	const struct local_room *room = rooms_find(&directory->mirror->rooms, instance);
	return room && room->state != ROOM_MOVED;
}

static void on_page(void *context, const redisReply *reply)
{
	struct directory *directory = context;
	uint8_t instance[INSTANCE_BYTES];

	if (!reply || !reply->elements || !directory->mirror->complete)
		return;
	for (size_t i = 0; i < reply->elements; i++)
		if (!instance_from_text(instance, reply_text(reply, i)) ||
		    !is_here(directory, instance))
			directory_unregister(directory, reply_text(reply, i));
	session_run(directory->redis, SCRIPT_registered, NO_WORDS,
		    WORDS(reply_text(reply, reply->elements - 1)), on_page, directory);
}

void directory_send_stale(struct directory *directory)
{
	if (!directory->mirror->complete)
		return;
	while (directory->lease->held && knows_peers(directory) && !LIST_EMPTY(&directory->stale) &&
	       directory->in_flight < IN_FLIGHT_MAX)
		directory_register(directory, LIST_FIRST(&directory->stale), NULL, NULL);
	directory->listing = directory->redis_was_empty && !LIST_EMPTY(&directory->stale);
	if (!directory->lease->held || !LIST_EMPTY(&directory->stale))
		return;
	directory->redis_was_empty = false;
	/* A room whose `closed` is still to be written again would be taken for a lost one. */
	if (directory->sweep_wanted && !directory->writes->waiting.first) {
		directory->sweep_wanted = false;
		session_run(directory->redis, SCRIPT_registered, NO_WORDS, WORDS(""), on_page,
			    directory);
	}
}

struct lost_writes {
	struct directory *directory;
	uint64_t after_serial;
};

static void mark_stale_if_lost(void *context, struct local_room *room)
{
	const struct lost_writes *lost = context;
	if (!room->directory.serial || room->directory.serial > lost->after_serial)
		directory_mark_stale(lost->directory, room);
}

/* Those last registered after `serial`, and those that never were. */
static void mark_stale_since(struct directory *directory, uint64_t serial)
{
	rooms_visit(&directory->mirror->rooms, mark_stale_if_lost,
		    &(struct lost_writes){directory, serial});
	directory->sweep_wanted = true;
}

void directory_rebuild(struct directory *directory)
{
	mark_stale_since(directory, 0);
	directory_send_stale(directory);
}

void directory_review(struct directory *directory, const struct heartbeat *heartbeat)
{
	if (!heartbeat->continuous || heartbeat->edits != directory->edits) {
		mark_stale_since(directory,
				 heartbeat->edits == directory->edits ? heartbeat->serial : 0);
		directory->edits = heartbeat->edits;
		directory->redis_was_empty |= heartbeat->is_new;
	}
	if (monotonic_ms() >= directory->nameless_retry_ms) {
		directory->nameless_retry_ms = monotonic_ms() + NAMELESS_RETRY_MS;
		while (!LIST_EMPTY(&directory->nameless))
			directory_mark_stale(directory, LIST_FIRST(&directory->nameless));
	}
	directory_send_stale(directory);
}
