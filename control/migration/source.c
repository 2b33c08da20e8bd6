#include "control/migration/source.h"

#include <assert.h>

#include "common/log.h"
#include "control/fleet/peer_choice.h"
#include "control/replay/parts.h"
#include "control/replay/recorder.h"
#include "control/rooms/commands.h"

enum {
	COMMIT_WITHIN_MS = FREEZE_US_MAX / US_PER_MS / 2,
	/* Allows for Redis's clock and this one to differ in pace. */
	GIVE_UP_MS = COMMIT_WITHIN_MS + 50,
	/* A stopped room goes on telling players where to go, in case a datagram was lost. */
	LINGER_MS = 300,
	LOG_EVERY_MS = 1000,
};

/* A handover's size is known only once its room is frozen, so few are frozen at a time. */
enum { UNDER_WAY_MAX = 512, FREEZING_MAX = 16, OFFERED_BYTES_MAX = 8 * 1024 * 1024 };

/* These play elsewhere already, and wait only for this node's disk. */
enum { STOPPING_MAX = 4096 };

enum migration_phase { CHOOSING, FREEZING, OFFERED, STOPPING, LINGERING };

struct outgoing_migration {
	struct migration_source *source;
	struct local_room *room;
	enum migration_phase phase;
	migration_ended *ended;
	void *context;
	config_name target;   /* empty if the room leaves without a handover */
	uint64_t deadline_ms; /* for the commit, by Redis's clock; it also names the attempt */
	char *excluded;       /* nodes that did not take it, each followed by a tab */
	size_t offered_bytes;
	bool is_fenced; /* a player's claim stopped it */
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

static void enter(struct outgoing_migration *migration, enum migration_phase phase)
{
	struct migration_source *source = migration->source;
	source->freezing += (phase == FREEZING) - (migration->phase == FREEZING);
	source->stopping += (phase == STOPPING) - (migration->phase == STOPPING);
	source->offered_bytes -= migration->offered_bytes;
	migration->offered_bytes = 0;
	migration->phase = phase;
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
	enter(migration, LINGERING);
	migration->source->under_way -= migration->ended != NULL;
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
	enter(migration, OFFERED);
	migration->offered_bytes = answer->body.size;
	migration->source->offered_bytes += answer->body.size;
	timer_set(migration->timer, GIVE_UP_MS);
	peer_rpc_send(migration->source->rpc, offer);
}

static void choose_target(struct outgoing_migration *migration)
{
	struct migration_source *source = migration->source;
	struct local_room *room = migration->room;
	struct room_needs needs = needs_of(room->seats, room->reserved_kb, room->identity.labels);

	if (lease_saw_stall(source->lease) || room->state >= ROOM_CLOSING) {
		stay(migration, MIGRATION_PUT_OFF);
		return;
	}
	const struct peer_node *target =
		peers_choose_target(source->peers, &needs, migration->excluded);
	if (!target) {
		stay(migration, *migration->excluded ? MIGRATION_REFUSED : MIGRATION_NOWHERE);
		return;
	}
	memcpy(migration->target, target->name, sizeof migration->target);
	migration->deadline_ms = lease_redis_ms(source->lease) + COMMIT_WITHIN_MS;
	enter(migration, FREEZING);
	room_ask(source->mirror, room, IPC_FREEZE, on_frozen, ref_of(migration));
}

static void log_refusal(const struct outgoing_migration *migration, const char *cause)
{
	struct migration_source *source = migration->source;
	struct error refusal;

	fail(&refusal, "node %s did not take it: %s", migration->target, cause);
	if (strcmp(refusal.text, source->last_refusal.text) == 0 &&
	    monotonic_ms() < source->quiet_until_ms)
		return;
	source->last_refusal = refusal;
	source->quiet_until_ms = monotonic_ms() + LOG_EVERY_MS;
	log_warning("room %s: %s", migration->room->identity.name, refusal.text);
}

static void try_another(struct outgoing_migration *migration, const char *cause)
{
	char *excluded = allocate_text("%s%s\t", migration->excluded, migration->target);
	log_refusal(migration, cause);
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
	    strcmp(migration->target, message->peer) == 0 &&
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

/* Redis may still have a fenced room here, and then nobody could take it over. */
static void release(struct outgoing_migration *migration)
{
	if (migration->is_fenced)
		directory_unregister(migration->source->directory,
				     instance_to_text(migration->room->identity.instance).text);
	mirror_release(migration->source->mirror, migration->room);
}

static void on_timer(void *context)
{
	struct outgoing_migration *migration = context;
	if (migration->phase == OFFERED)
		directory_register(migration->source->directory, migration->room, on_checked,
				   ref_of(migration));
	else
		release(migration);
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

bool migration_may_begin(const struct migration_source *source)
{
	return source->under_way < UNDER_WAY_MAX + source->stopping &&
	       source->stopping < STOPPING_MAX && source->freezing < FREEZING_MAX &&
	       source->offered_bytes < OFFERED_BYTES_MAX;
}

void migration_begin(struct migration_source *source, struct local_room *room,
		     migration_ended *ended, void *context)
{
	assert(!room->migration && room->state < ROOM_CLOSING);
	struct outgoing_migration *migration = migration_of(source, room);
	migration->ended = ended;
	migration->context = context;
	source->under_way++;
	choose_target(migration);
}

bool migration_is_under_way(const struct local_room *room)
{
	return room->migration && room->migration->ended;
}

static void linger(struct outgoing_migration *migration)
{
	struct migration_source *source = migration->source;
	struct local_room *room = migration->room;
	migration_ended *ended = migration->ended;
	bool has_recorded = room->replay.recorder;

	assert(room->state == ROOM_MOVED);
	recorder_stop(room);
	part_set_aside(source->replays, &room->identity, has_recorded ? room->epoch : 0);
	if (has_recorded && *migration->target)
		history_server_offer(source->history_server, room);
	enter(migration, LINGERING);
	source->under_way -= ended != NULL;
	migration->ended = NULL;
	timer_set(migration->timer, LINGER_MS);
	if (ended)
		ended(migration->context, room, MIGRATION_DONE);
}

static void on_stored(void *context, struct local_room *room)
{
	(void)context;
	linger(room->migration);
}

static void on_stopped(void *ref, const struct ipc_answer *answer)
{
	struct outgoing_migration *migration = resume(ref, STOPPING);
	if (!migration)
		return;
	struct recorder *recorder = migration->room->replay.recorder;
	if (recorder && answer->report)
		recorder_finish(recorder, &answer->report->room, on_stored, NULL);
	else
		linger(migration);
}

static struct outgoing_migration *begin_stopping(struct migration_source *source,
						 struct local_room *room)
{
	struct outgoing_migration *migration = migration_of(source, room);
	if (migration->phase != OFFERED)
		migration->target[0] = '\0';
	enter(migration, STOPPING);
	evtimer_del(migration->timer);
	mirror_mark_moved(source->mirror, room);
	release_job(migration);
	return migration;
}

void migration_note_stopped(struct migration_source *source, struct local_room *room)
{
	struct outgoing_migration *migration = begin_stopping(source, room);
	migration->is_fenced = true;
	linger(migration);
}

void migration_yield(struct migration_source *source, struct local_room *room,
		     const struct room_record *record)
{
	struct ipc_room_node where = record_room_node(record);
	/* Its players are leaving, so that adoption may fail, and this run's ending is needed. */
	if (room->state >= ROOM_CLOSED ||
	    (room->state == ROOM_CLOSING && record_is(record, "adopting")))
		return;
	struct outgoing_migration *migration = begin_stopping(source, room);

	if (strcmp(migration->target, record->location.node) != 0)
		migration->target[0] = '\0';
	if (where.epoch <= room->epoch)
		where = (struct ipc_room_node){.epoch = room->epoch + 1};
	memcpy(where.instance, room->identity.instance, INSTANCE_BYTES);
	dataplane_ask(source->mirror->link, IPC_MOVED, room->core, BYTES_OF(where), on_stopped,
		      ref_of(migration));
}

void source_take_notice(struct migration_source *source, const struct peer_message *message)
{
	struct local_room *room = rooms_find(&source->mirror->rooms, message->instance);
	struct room_record record = {0};

	record_read_run(&record, text_at(message->fields, "run"));
	if (room && room->presence != PRESENCE_ORPHANED) {
		if (record.epoch > room->epoch)
			migration_yield(source, room, &record);
	} else {
		/* It went down with a dataplane, and may have left a part of its replay here. */
		struct room_identity identity = {
			.created_unix_ms = (uint64_t)number_at(message->fields, "created_unix_ms")};
		memcpy(identity.instance, message->instance, INSTANCE_BYTES);
		format_into(identity.name, sizeof identity.name, "%s",
			    text_at(message->fields, "room"));
		part_set_aside(source->replays, &identity, 0);
	}
}

bool migration_holds(struct local_room *room, void (*resume_job)(void *job), void *job)
{
	if (!room->migration)
		return false;
	assert(!room->migration->held_job); /* a room is given one job at a time */
	room->migration->held_job = job;
	room->migration->resume_job = resume_job;
	return true;
}
