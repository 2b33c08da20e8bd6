#include "control/migration/source.h"

#include "common/log.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/directory.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"
#include "control/migration/history.h"
#include "control/replay/recorder.h"
#include "control/replay/replays.h"
#include "control/rooms/link.h"
#include "control/rooms/mirror.h"

enum {
	COMMIT_WITHIN_MS = FREEZE_US_MAX / US_PER_MS / 2,
	/* Allows for Redis's clock and this one to differ in pace. */
	GIVE_UP_MS = COMMIT_WITHIN_MS + 50,
	/* A stopped room goes on telling players where to go, in case a datagram was lost. */
	LINGER_MS = 300,
};

enum migration_phase { CHOOSING, FREEZING, OFFERED, STOPPING, LINGERING };

struct migration {
	struct node *node;
	struct local_room *room;
	enum migration_phase phase;
	migration_ended *ended;
	config_name target;   /* empty if the room leaves without a handover */
	uint64_t deadline_ms; /* for the commit, by Redis's clock; it also names the attempt */
	char *excluded;       /* nodes that did not take it, each followed by a tab */
	struct api_job *held;
	struct event *timer;
};

/* Frees `ref`. NULL if the room has gone, or has left that phase meanwhile. */
static struct migration *resume(void *ref, enum migration_phase phase)
{
	struct local_room *room = room_of_ref(ref);
	free(ref);
	return room && room->migration && room->migration->phase == phase ? room->migration : NULL;
}

static void *ref_of(const struct migration *migration)
{
	struct room_ref *ref = allocate_zeroed(sizeof *ref);
	*ref = room_ref_to(migration->node, migration->room);
	return ref;
}

static void let_job_go(struct migration *migration)
{
	struct api_job *job = migration->held;
	migration->held = NULL;
	if (job)
		job_start(job);
}

void migration_free(struct local_room *room)
{
	struct migration *migration = room->migration;
	if (!migration)
		return;
	room->migration = NULL;
	let_job_go(migration);
	event_free(migration->timer);
	free(migration->excluded);
	free(migration);
}

static void stay(struct migration *migration, enum migration_outcome outcome)
{
	struct node *node = migration->node;
	struct local_room *room = migration->room;
	migration_ended *ended = migration->ended;
	migration_free(room);
	ended(node, room, outcome);
}

static void thaw(const struct migration *migration)
{
	struct room_command command = room_command_for(&migration->room->identity);
	dataplane_ask(migration->node->dataplane, IPC_THAW, migration->room->core,
		      BYTES_OF(command), NULL, NULL);
}

static void on_frozen(void *ref, struct bytes handover, enum engine_error error)
{
	struct migration *migration = resume(ref, FREEZING);
	if (!migration)
		return;
	struct local_room *room = migration->room;
	if (error == ENGINE_TOO_LARGE) {
		log_warning("room %s: can't move, since its state exceeds %d MiB; let it end, or "
			    "close it",
			    room->identity.name, IPC_BYTES_MAX >> 20);
		stay(migration, MIGRATION_REFUSED);
		return;
	}
	if (!handover.size) {
		thaw(migration);
		stay(migration, MIGRATION_PUT_OFF);
		return;
	}
	json_t *message = peer_message_begin(migration->node, PEER_HANDOVER,
					     room->identity.instance, handover);
	put_number(message, "epoch", room->epoch + 1);
	put_number(message, "deadline_ms", migration->deadline_ms);
	migration->phase = OFFERED;
	timer_set(migration->timer, GIVE_UP_MS);
	peer_rpc_send(migration->node, migration->target, message, NULL, NULL);
}

static void on_chosen(void *ref, const redisReply *reply)
{
	struct migration *migration = resume(ref, CHOOSING);
	if (!migration)
		return;
	if (!reply || migration->room->state >= ROOM_CLOSING) {
		stay(migration, MIGRATION_PUT_OFF);
	} else if (!reply->elements) {
		stay(migration, *migration->excluded ? MIGRATION_REFUSED : MIGRATION_NOWHERE);
	} else {
		struct room_command command = room_command_for(&migration->room->identity);
		format_into(migration->target, sizeof migration->target, "%s",
			    reply_text(reply, 0));
		migration->deadline_ms = reply_number(reply, 1) + COMMIT_WITHIN_MS;
		migration->phase = FREEZING;
		dataplane_fetch(migration->node->dataplane, IPC_FREEZE, migration->room->core,
				BYTES_OF(command), on_frozen, ref_of(migration));
	}
}

static void choose_target(struct migration *migration)
{
	struct instance_text instance = instance_to_text(migration->room->identity.instance);
	migration->phase = CHOOSING;
	session_run(migration->node->redis, SCRIPT_choose_target, NO_WORDS,
		    WORDS(instance.text, migration->excluded), on_chosen, ref_of(migration));
}

static void try_another(struct migration *migration, const char *cause)
{
	char *excluded = allocate_text("%s%s\t", migration->excluded, migration->target);
	log_warning("room %s: node %s did not take it: %s", migration->room->identity.name,
		    migration->target, cause);
	free(migration->excluded);
	migration->excluded = excluded;
	evtimer_del(migration->timer);
	thaw(migration);
	let_job_go(migration);
	choose_target(migration);
}

void source_take_refusal(struct node *node, const struct peer_message *message)
{
	struct local_room *room = rooms_find(&node->rooms, message->instance);
	struct migration *migration = room ? room->migration : NULL;
	if (migration && migration->phase == OFFERED &&
	    migration->deadline_ms == (uint64_t)number_at(message->fields, "deadline_ms"))
		try_another(migration, text_at(message->fields, "cause"));
}

/* Had the next node committed, the listing would have ended the offer. */
static void on_checked(void *ref, struct local_room *room, enum registration_result result)
{
	struct migration *migration = resume(ref, OFFERED);
	(void)room;
	if (migration && !evtimer_pending(migration->timer, NULL))
		try_another(migration,
			    result == REGISTRATION_UNKNOWN ? "Redis is away" : "no answer in time");
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
	struct migration *migration = context;
	(void)unused, (void)what;
	if (migration->phase == OFFERED)
		directory_register(migration->node, migration->room, on_checked, ref_of(migration));
	else
		mirror_release(migration->node, migration->room);
}

static struct migration *migration_of(struct node *node, struct local_room *room)
{
	if (!room->migration) {
		room->migration = allocate_zeroed(sizeof *room->migration);
		*room->migration = (struct migration){
			.node = node,
			.room = room,
			.excluded = allocate_zeroed(1),
			.timer = must(evtimer_new(node->loop, on_timer, room->migration)),
		};
	}
	return room->migration;
}

void migration_begin(struct node *node, struct local_room *room, migration_ended *ended)
{
	migration_of(node, room)->ended = ended;
	choose_target(room->migration);
}

bool migration_is_under_way(const struct local_room *room)
{
	return room->migration && room->migration->ended;
}

static void linger(struct node *node, struct local_room *room)
{
	struct migration *migration = room->migration;
	migration_ended *ended = migration->ended;

	migration->phase = LINGERING;
	migration->ended = NULL;
	timer_set(migration->timer, LINGER_MS);
	if (ended)
		ended(node, room, MIGRATION_DONE);
}

static void on_stopped(void *ref, const struct room_report *report, enum engine_error error)
{
	struct migration *migration = resume(ref, STOPPING);
	(void)error;
	if (migration && report && *migration->target)
		history_send(migration->node, migration->room, report->room.records,
			     migration->target, linger);
	else if (migration)
		linger(migration->node, migration->room);
}

/* From here on, control has the room only to see it off. */
static struct migration *begin_stopping(struct node *node, struct local_room *room)
{
	struct migration *migration = migration_of(node, room);
	if (migration->phase != OFFERED)
		migration->target[0] = '\0';
	migration->phase = STOPPING;
	evtimer_del(migration->timer);
	room->state = ROOM_MOVED;
	rooms_retire(&node->rooms, room);
	recorder_free(room->recorder);
	room->recorder = NULL;
	replays_set_aside(node->replays, &room->identity, room->epoch);
	let_job_go(migration);
	return migration;
}

void migration_note_stopped(struct node *node, struct local_room *room)
{
	begin_stopping(node, room);
	linger(node, room);
}

void migration_yield(struct node *node, struct local_room *room, const json_t *record)
{
	struct ipc_room_node where = record_room_node(record);
	if (room->state >= ROOM_CLOSED)
		return;
	struct migration *migration = begin_stopping(node, room);

	if (strcmp(migration->target, text_at(record, "node")) != 0)
		migration->target[0] = '\0';
	if (where.epoch <= room->epoch)
		where = (struct ipc_room_node){.epoch = room->epoch + 1};
	memcpy(where.instance, room->identity.instance, INSTANCE_BYTES);
	dataplane_ask(node->dataplane, IPC_MOVED, room->core, BYTES_OF(where), on_stopped,
		      ref_of(migration));
}

void source_take_notice(struct node *node, const struct peer_message *message)
{
	const json_t *record = json_object_get(message->fields, "record");
	struct local_room *room = rooms_find(&node->rooms, message->instance);
	uint32_t epoch = (uint32_t)number_at(record, "epoch");

	if (room && !room->orphaned) {
		if (epoch > room->epoch)
			migration_yield(node, room, record);
	} else {
		/* It went down with a dataplane, and may have left a part of its replay here. */
		struct room_identity identity = {
			.created_unix_ms = (uint64_t)number_at(record, "created_unix_ms")};
		memcpy(identity.instance, message->instance, INSTANCE_BYTES);
		format_into(identity.name, sizeof identity.name, "%s", text_at(record, "room"));
		replays_set_aside(node->replays, &identity, epoch - 1);
	}
}

bool migration_holds(struct api_job *job)
{
	struct local_room *room = rooms_find_named(&job->node->rooms, job->request.room);
	struct migration *migration = room ? room->migration : NULL;
	if (!migration || migration->phase == CHOOSING)
		return false;
	migration->held = job; /* consumer gives a room one job at a time */
	return true;
}
