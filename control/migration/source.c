#include "control/migration/source.h"

#include <assert.h>

#include "common/log.h"
#include "control/fleet/record.h"
#include "control/replay/recorder.h"
#include "control/rooms/commands.h"

enum {
	COMMIT_WITHIN_MS = FREEZE_US_MAX / US_PER_MS / 2,
	/* Allows for Redis's clock and this one to differ in pace. */
	GIVE_UP_MS = COMMIT_WITHIN_MS + 50,
	/* A stopped room goes on telling players where to go, in case a datagram was lost. */
	LINGER_MS = 300,
};

/* A handover waits behind history while its room is frozen, so only a few messages may queue. */
enum { UNREAD_MAX = 8, BACK_OFF_MS = 5, BACK_OFFS_MAX = 400 };

enum migration_phase { CHOOSING, FREEZING, OFFERED, STOPPING, SENDING_HISTORY, LINGERING };

struct outgoing_migration {
	struct migration_source *source;
	struct local_room *room;
	enum migration_phase phase;
	migration_ended *ended;
	void *context;
	config_name target;   /* empty if the room leaves without a handover */
	uint64_t deadline_ms; /* for the commit, by Redis's clock; it also names the attempt */
	char *excluded;       /* nodes that did not take it, each followed by a tab */
	uint32_t end_record;  /* the history before it is yet to go */
	unsigned back_offs;   /* in a row */
	void *held_job;
	void (*resume_job)(void *job);
	struct event *timer;
};

/* Frees `ref`. NULL if the room has gone, or has left that phase meanwhile. */
static struct outgoing_migration *resume(void *ref, enum migration_phase phase)
{
	struct local_room *room = room_of_ref(ref);
	free(ref);
	return room && room->migration && room->migration->phase == phase ? room->migration : NULL;
}

static void *ref_of(const struct outgoing_migration *migration)
{
	struct room_ref *ref = allocate_zeroed(sizeof *ref);
	*ref = room_ref_to(&migration->source->mirror->rooms, migration->room);
	return ref;
}

static void release_job(struct outgoing_migration *migration)
{
	void *job = migration->held_job;
	migration->held_job = NULL;
	if (job)
		migration->resume_job(job);
}

void migration_free(struct local_room *room)
{
	struct outgoing_migration *migration = room->migration;
	if (!migration)
		return;
	room->migration = NULL;
	release_job(migration);
	timer_free(migration->timer);
	free(migration->excluded);
	free(migration);
}

static void stay(struct outgoing_migration *migration, enum migration_outcome outcome)
{
	struct outgoing_migration last = *migration;
	migration_free(last.room);
	last.ended(last.context, last.room, outcome);
}

static void on_frozen(void *ref, const struct ipc_answer *answer)
{
	struct outgoing_migration *migration = resume(ref, FREEZING);
	if (!migration)
		return;
	struct local_room *room = migration->room;
	if (answer->error == ENGINE_TOO_LARGE) {
		log_warning("room %s: can't move, since its state exceeds %d MiB; let it end, or "
			    "close it",
			    room->identity.name, IPC_BYTES_MAX >> 20);
		stay(migration, MIGRATION_REFUSED);
		return;
	}
	if (!answer->body.size) {
		room_ask(migration->source->mirror, room, IPC_THAW, NULL, NULL);
		stay(migration, MIGRATION_PUT_OFF);
		return;
	}
	struct peer_message offer = {PEER_HANDOVER, migration->target, room->identity.instance,
				     answer->body, .fields = json_object()};
	put_number(offer.fields, "epoch", room->epoch + 1);
	put_number(offer.fields, "deadline_ms", migration->deadline_ms);
	migration->phase = OFFERED;
	timer_set(migration->timer, GIVE_UP_MS);
	peer_rpc_send(migration->source->rpc, offer, NULL, NULL);
}

static void on_chosen(void *ref, const redisReply *reply)
{
	struct outgoing_migration *migration = resume(ref, CHOOSING);
	if (!migration)
		return;
	if (!reply || migration->room->state >= ROOM_CLOSING) {
		stay(migration, MIGRATION_PUT_OFF);
	} else if (!reply->elements) {
		stay(migration, *migration->excluded ? MIGRATION_REFUSED : MIGRATION_NOWHERE);
	} else {
		format_into(migration->target, sizeof migration->target, "%s",
			    reply_text(reply, 0));
		migration->deadline_ms = reply_number(reply, 1) + COMMIT_WITHIN_MS;
		migration->phase = FREEZING;
		room_ask(migration->source->mirror, migration->room, IPC_FREEZE, on_frozen,
			 ref_of(migration));
	}
}

static void choose_target(struct outgoing_migration *migration)
{
	struct instance_text instance = instance_to_text(migration->room->identity.instance);
	migration->phase = CHOOSING;
	session_run(migration->source->redis, SCRIPT_choose_target, NO_WORDS,
		    WORDS(instance.text, migration->excluded), on_chosen, ref_of(migration));
}

static void try_another(struct outgoing_migration *migration, const char *cause)
{
	char *excluded = allocate_text("%s%s\t", migration->excluded, migration->target);
	log_warning("room %s: node %s did not take it: %s", migration->room->identity.name,
		    migration->target, cause);
	free(migration->excluded);
	migration->excluded = excluded;
	evtimer_del(migration->timer);
	room_ask(migration->source->mirror, migration->room, IPC_THAW, NULL, NULL);
	release_job(migration);
	choose_target(migration);
}

void source_take_refusal(struct migration_source *source, const struct peer_message *message)
{
	struct local_room *room = rooms_find(&source->mirror->rooms, message->instance);
	struct outgoing_migration *migration = room ? room->migration : NULL;
	if (migration && migration->phase == OFFERED &&
	    migration->deadline_ms == (uint64_t)number_at(message->fields, "deadline_ms"))
		try_another(migration, text_at(message->fields, "cause"));
}

/* Had the next node committed, the registration would have ended the offer. */
static void on_checked(void *ref, struct local_room *room, enum registration_result result)
{
	struct outgoing_migration *migration = resume(ref, OFFERED);
	(void)room;
	if (migration && !evtimer_pending(migration->timer, NULL))
		try_another(migration,
			    result == REGISTRATION_UNKNOWN ? "Redis is away" : "no answer in time");
}

static void fetch_history(struct outgoing_migration *migration);

static void on_timer(void *context)
{
	struct outgoing_migration *migration = context;
	if (migration->phase == OFFERED)
		directory_register(migration->source->directory, migration->room, on_checked,
				   ref_of(migration));
	else if (migration->phase == SENDING_HISTORY)
		fetch_history(migration);
	else
		mirror_release(migration->source->mirror, migration->room);
}

static struct outgoing_migration *migration_of(struct migration_source *source,
					       struct local_room *room)
{
	if (!room->migration) {
		room->migration = allocate_zeroed(sizeof *room->migration);
		*room->migration = (struct outgoing_migration){
			.source = source,
			.room = room,
			.excluded = allocate_zeroed(1),
			.timer = timer_new(source->loop, on_timer, room->migration),
		};
	}
	return room->migration;
}

void migration_begin(struct migration_source *source, struct local_room *room,
		     migration_ended *ended, void *context)
{
	assert(!room->migration && room->state < ROOM_CLOSING);
	struct outgoing_migration *migration = migration_of(source, room);
	migration->ended = ended;
	migration->context = context;
	choose_target(migration);
}

bool migration_is_under_way(const struct local_room *room)
{
	return room->migration && room->migration->ended;
}

static void linger(struct outgoing_migration *migration)
{
	migration_ended *ended = migration->ended;

	assert(migration->room->state == ROOM_MOVED);
	migration->phase = LINGERING;
	migration->ended = NULL;
	timer_set(migration->timer, LINGER_MS);
	if (ended)
		ended(migration->context, migration->room, MIGRATION_DONE);
}

static void on_history_sent(void *ref, const redisReply *reply)
{
	struct outgoing_migration *migration = resume(ref, SENDING_HISTORY);
	if (!migration)
		return;
	uint64_t unread = reply ? reply_number(reply, 0) : 0;
	migration->back_offs = unread > UNREAD_MAX ? migration->back_offs + 1 : 0;
	if (!reply || migration->back_offs > BACK_OFFS_MAX)
		linger(migration);
	else if (migration->back_offs)
		timer_set(migration->timer, BACK_OFF_MS * (unsigned)unread);
	else
		fetch_history(migration);
}

static void on_history_fetched(void *ref, const struct ipc_answer *answer)
{
	struct outgoing_migration *migration = resume(ref, SENDING_HISTORY);
	struct reader reader = reader_of(answer->body.data, answer->body.size);
	struct ipc_history head;
	if (!migration)
		return;
	read_into(&reader, &head, sizeof head);
	if (reader.failed || !reader_left(&reader) || head.first_record >= migration->end_record) {
		linger(migration);
		return;
	}
	struct peer_message history = {PEER_HISTORY, migration->target, head.instance,
				       .body = answer->body};
	migration->end_record = head.first_record;
	peer_rpc_send(migration->source->rpc, history, on_history_sent, ref_of(migration));
}

/* Newest first. What does not arrive, the target fetches from the players. */
static void fetch_history(struct outgoing_migration *migration)
{
	struct room_command command = room_command_for(&migration->room->identity);
	command.record = migration->end_record;
	migration->phase = SENDING_HISTORY;
	if (migration->end_record)
		dataplane_ask(migration->source->mirror->link, IPC_FETCH_HISTORY,
			      migration->room->core, BYTES_OF(command), on_history_fetched,
			      ref_of(migration));
	else
		linger(migration);
}

static void on_stopped(void *ref, const struct ipc_answer *answer)
{
	struct outgoing_migration *migration = resume(ref, STOPPING);
	if (!migration)
		return;
	migration->end_record =
		answer->report && *migration->target ? answer->report->room.records : 0;
	fetch_history(migration);
}

static struct outgoing_migration *begin_stopping(struct migration_source *source,
						 struct local_room *room)
{
	struct outgoing_migration *migration = migration_of(source, room);
	if (migration->phase != OFFERED)
		migration->target[0] = '\0';
	migration->phase = STOPPING;
	evtimer_del(migration->timer);
	mirror_mark_moved(source->mirror, room);
	recorder_stop(room);
	replays_set_aside(source->replays, &room->identity, room->epoch);
	release_job(migration);
	return migration;
}

void migration_note_stopped(struct migration_source *source, struct local_room *room)
{
	linger(begin_stopping(source, room));
}

void migration_yield(struct migration_source *source, struct local_room *room, const json_t *record)
{
	struct ipc_room_node where = record_room_node(record);
	if (room->state >= ROOM_CLOSED)
		return;
	struct outgoing_migration *migration = begin_stopping(source, room);

	if (strcmp(migration->target, text_at(record, "node")) != 0)
		migration->target[0] = '\0';
	if (where.epoch <= room->epoch)
		where = (struct ipc_room_node){.epoch = room->epoch + 1};
	memcpy(where.instance, room->identity.instance, INSTANCE_BYTES);
	dataplane_ask(source->mirror->link, IPC_MOVED, room->core, BYTES_OF(where), on_stopped,
		      ref_of(migration));
}

void source_take_notice(struct migration_source *source, const struct peer_message *message)
{
	const json_t *record = json_object_get(message->fields, "record");
	struct local_room *room = rooms_find(&source->mirror->rooms, message->instance);
	uint32_t epoch = (uint32_t)number_at(record, "epoch");

	if (room && room->presence != PRESENCE_ORPHANED) {
		if (epoch > room->epoch)
			migration_yield(source, room, record);
	} else {
		/* It went down with a dataplane, and may have left a part of its replay here. */
		struct room_identity identity = {
			.created_unix_ms = (uint64_t)number_at(record, "created_unix_ms")};
		memcpy(identity.instance, message->instance, INSTANCE_BYTES);
		format_into(identity.name, sizeof identity.name, "%s", text_at(record, "room"));
		replays_set_aside(source->replays, &identity, epoch - 1);
	}
}

bool migration_holds(struct local_room *room, void (*resume_job)(void *job), void *job)
{
	if (!room->migration || room->migration->phase == CHOOSING)
		return false;
	assert(!room->migration->held_job); /* a room is given one job at a time */
	room->migration->held_job = job;
	room->migration->resume_job = resume_job;
	return true;
}
