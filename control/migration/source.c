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

enum phase { CHOOSING, FREEZING, OFFERED, STOPPING, LINGERING };

struct departure {
	struct node *node;
	struct room *room;
	enum phase phase;
	departure_ended *ended;
	config_name successor; /* empty if the room leaves without a handover */
	uint64_t deadline_ms;  /* for the commit, by Redis's clock; it also names the attempt */
	char *shunned;         /* nodes that did not take it, each followed by a tab */
	struct job *held;
	struct event *timer;
};

/* Frees `ref`. NULL if the room has gone, or has left that phase meanwhile. */
static struct departure *resume(void *ref, enum phase phase)
{
	struct room *room = room_of_ref(ref);
	free(ref);
	return room && room->departure && room->departure->phase == phase ? room->departure : NULL;
}

static void *ref_of(const struct departure *departure)
{
	struct room_ref *ref = allocate_zeroed(sizeof *ref);
	*ref = room_ref_to(departure->node, departure->room);
	return ref;
}

static void let_job_go(struct departure *departure)
{
	struct job *job = departure->held;
	departure->held = NULL;
	if (job)
		job_start(job);
}

void departure_free(struct room *room)
{
	struct departure *departure = room->departure;
	if (!departure)
		return;
	room->departure = NULL;
	let_job_go(departure);
	event_free(departure->timer);
	free(departure->shunned);
	free(departure);
}

static void stay(struct departure *departure, enum departure_outcome outcome)
{
	struct node *node = departure->node;
	struct room *room = departure->room;
	departure_ended *ended = departure->ended;
	departure_free(room);
	ended(node, room, outcome);
}

static void thaw(const struct departure *departure)
{
	struct room_command command = room_command_for(&departure->room->identity);
	dataplane_ask(departure->node->dataplane, IPC_THAW, departure->room->core,
		      BYTES_OF(command), NULL, NULL);
}

static void on_frozen(void *ref, struct bytes handover, enum engine_error error)
{
	struct departure *departure = resume(ref, FREEZING);
	if (!departure)
		return;
	struct room *room = departure->room;
	if (error == ENGINE_TOO_LARGE) {
		log_warning("room %s: can't move, since its state exceeds %d MiB; let it end, or "
			    "close it",
			    room->identity.name, IPC_BYTES_MAX >> 20);
		stay(departure, DEPARTURE_REFUSED);
		return;
	}
	if (!handover.size) {
		thaw(departure);
		stay(departure, DEPARTURE_PUT_OFF);
		return;
	}
	json_t *letter =
		letter_begin(departure->node, LETTER_HANDOVER, room->identity.instance, handover);
	put_number(letter, "epoch", room->epoch + 1);
	put_number(letter, "deadline_ms", departure->deadline_ms);
	departure->phase = OFFERED;
	timer_set(departure->timer, GIVE_UP_MS);
	letters_post(departure->node, departure->successor, letter, NULL, NULL);
}

static void on_chosen(void *ref, const redisReply *reply)
{
	struct departure *departure = resume(ref, CHOOSING);
	if (!departure)
		return;
	if (!reply || departure->room->state >= ROOM_CLOSING) {
		stay(departure, DEPARTURE_PUT_OFF);
	} else if (!reply->elements) {
		stay(departure, *departure->shunned ? DEPARTURE_REFUSED : DEPARTURE_NOWHERE);
	} else {
		struct room_command command = room_command_for(&departure->room->identity);
		format_into(departure->successor, sizeof departure->successor, "%s",
			    reply_text(reply, 0));
		departure->deadline_ms = reply_number(reply, 1) + COMMIT_WITHIN_MS;
		departure->phase = FREEZING;
		dataplane_fetch(departure->node->dataplane, IPC_FREEZE, departure->room->core,
				BYTES_OF(command), on_frozen, ref_of(departure));
	}
}

static void choose(struct departure *departure)
{
	struct instance_text instance = instance_to_text(departure->room->identity.instance);
	departure->phase = CHOOSING;
	redis_run(departure->node->redis, SCRIPT_choose_target, NO_WORDS,
		  WORDS(instance.text, departure->shunned), on_chosen, ref_of(departure));
}

static void try_another(struct departure *departure, const char *cause)
{
	char *shunned = allocate_text("%s%s\t", departure->shunned, departure->successor);
	log_warning("room %s: node %s did not take it: %s", departure->room->identity.name,
		    departure->successor, cause);
	free(departure->shunned);
	departure->shunned = shunned;
	evtimer_del(departure->timer);
	thaw(departure);
	let_job_go(departure);
	choose(departure);
}

void departure_take_refusal(struct node *node, const struct letter *letter)
{
	struct room *room = rooms_find(&node->rooms, letter->instance);
	struct departure *departure = room ? room->departure : NULL;
	if (departure && departure->phase == OFFERED &&
	    departure->deadline_ms == (uint64_t)number_at(letter->fields, "deadline_ms"))
		try_another(departure, text_at(letter->fields, "cause"));
}

/* Had the next node committed, the listing would have ended the offer. */
static void on_checked(void *ref, struct room *room, enum listing listing)
{
	struct departure *departure = resume(ref, OFFERED);
	(void)room;
	if (departure && !evtimer_pending(departure->timer, NULL))
		try_another(departure,
			    listing == LISTING_UNKNOWN ? "Redis is away" : "no answer in time");
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
	struct departure *departure = context;
	(void)unused, (void)what;
	if (departure->phase == OFFERED)
		directory_list(departure->node, departure->room, on_checked, ref_of(departure));
	else
		mirror_release(departure->node, departure->room);
}

static struct departure *departure_of(struct node *node, struct room *room)
{
	if (!room->departure) {
		room->departure = allocate_zeroed(sizeof *room->departure);
		*room->departure = (struct departure){
			.node = node,
			.room = room,
			.shunned = allocate_zeroed(1),
			.timer = must(evtimer_new(node->loop, on_timer, room->departure)),
		};
	}
	return room->departure;
}

void departure_begin(struct node *node, struct room *room, departure_ended *ended)
{
	departure_of(node, room)->ended = ended;
	choose(room->departure);
}

bool departure_is_under_way(const struct room *room)
{
	return room->departure && room->departure->ended;
}

static void linger(struct node *node, struct room *room)
{
	struct departure *departure = room->departure;
	departure_ended *ended = departure->ended;

	departure->phase = LINGERING;
	departure->ended = NULL;
	timer_set(departure->timer, LINGER_MS);
	if (ended)
		ended(node, room, DEPARTURE_DONE);
}

static void on_stopped(void *ref, const struct report *report, enum engine_error error)
{
	struct departure *departure = resume(ref, STOPPING);
	(void)error;
	if (departure && report && *departure->successor)
		history_send(departure->node, departure->room, report->room.records,
			     departure->successor, linger);
	else if (departure)
		linger(departure->node, departure->room);
}

/* From here on, control has the room only to see it off. */
static struct departure *let_go(struct node *node, struct room *room)
{
	struct departure *departure = departure_of(node, room);
	if (departure->phase != OFFERED)
		departure->successor[0] = '\0';
	departure->phase = STOPPING;
	evtimer_del(departure->timer);
	room->state = ROOM_MOVED;
	rooms_retire(&node->rooms, room);
	recorder_free(room->recorder);
	room->recorder = NULL;
	replays_set_aside(node->replays, &room->identity, room->epoch);
	let_job_go(departure);
	return departure;
}

void departure_note_stopped(struct node *node, struct room *room)
{
	let_go(node, room);
	linger(node, room);
}

void departure_yield(struct node *node, struct room *room, const json_t *record)
{
	struct ipc_room_node where = record_room_node(record);
	if (room->state >= ROOM_CLOSED)
		return;
	struct departure *departure = let_go(node, room);

	if (strcmp(departure->successor, text_at(record, "node")) != 0)
		departure->successor[0] = '\0';
	if (where.epoch <= room->epoch)
		where = (struct ipc_room_node){.epoch = room->epoch + 1};
	memcpy(where.instance, room->identity.instance, INSTANCE_BYTES);
	dataplane_ask(node->dataplane, IPC_MOVED, room->core, BYTES_OF(where), on_stopped,
		      ref_of(departure));
}

void departure_take_notice(struct node *node, const struct letter *letter)
{
	const json_t *record = json_object_get(letter->fields, "record");
	struct room *room = rooms_find(&node->rooms, letter->instance);
	uint32_t epoch = (uint32_t)number_at(record, "epoch");

	if (room && !room->orphaned) {
		if (epoch > room->epoch)
			departure_yield(node, room, record);
	} else {
		/* It went down with a dataplane, and may have left a part of its replay here. */
		struct room_identity identity = {
			.created_unix_ms = (uint64_t)number_at(record, "created_unix_ms")};
		memcpy(identity.instance, letter->instance, INSTANCE_BYTES);
		format_into(identity.name, sizeof identity.name, "%s", text_at(record, "room"));
		replays_set_aside(node->replays, &identity, epoch - 1);
	}
}

bool departure_holds(struct job *job)
{
	struct room *room = rooms_find_named(&job->node->rooms, job->request.room);
	struct departure *departure = room ? room->departure : NULL;
	if (!departure || departure->phase == CHOOSING)
		return false;
	departure->held = job; /* intake gives a room one job at a time */
	return true;
}
