#include "control/migration/drain.h"

#include <errno.h>
#include <unistd.h>

#include "common/log.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/lease.h"
#include "control/migration/source.h"

enum {
	MIGRATIONS_AT_ONCE = 8,
	CHECK_MS = 50,
	ANSWER_WITHIN_MS = 2000,
	RETRY_MS = 500,
	/* Each offer that is refused has frozen the room for a moment. */
	RETRY_REFUSED_MS = 10000,
};

struct asker {
	struct api_job *job;
	uint64_t answer_by_ms;
	STAILQ_ENTRY(asker) link;
};

struct drain {
	struct node *node;
	bool on, starting;
	struct event *timer;
	STAILQ_HEAD(, asker) askers;
};

/* This node's rooms, by what keeps them. */
struct drain_progress {
	unsigned rooms, moving, nowhere, refused;
};

bool drain_is_on(const struct drain *drain)
{
	return drain->on;
}

/* A link in run_dir whose text is the boot id of the dataplane that is being drained. */
static char *marker_path(const struct node *node)
{
	return allocate_text("%s/draining", node->config.node.run_dir);
}

static void mark(const struct drain *drain)
{
	char *path = marker_path(drain->node);
	unlink(path);
	if (drain->on && symlink(number_to_text(drain->node->hello.boot_id).text, path) != 0)
		log_warning("%s: %s; a restart of control will end the drain", path,
			    strerror(errno));
	free(path);
}

static void turn(struct drain *drain, bool on)
{
	if (on == drain->on)
		return;
	log_info(on ? "draining: rooms move to other nodes" : "the drain is over: taking rooms");
	drain->on = on;
	mark(drain);
	lease_announce(drain->node->lease);
	timer_set(drain->timer, 0);
}

void drain_recall(struct drain *drain)
{
	char *path = marker_path(drain->node);
	struct number_text marked = {0};
	drain->on = readlink(path, marked.text, sizeof marked.text - 1) > 0 &&
		    strcmp(marked.text, number_to_text(drain->node->hello.boot_id).text) == 0;
	free(path);
	timer_set(drain->timer, 0);
}

static struct drain_progress count_rooms(const struct node *node)
{
	struct drain_progress progress = {0};
	for (struct local_room *room = LIST_FIRST(&node->rooms.all); room;
	     room = LIST_NEXT(room, link)) {
		bool open = room->state < ROOM_CLOSING;
		progress.rooms += !room->orphaned;
		progress.moving += migration_is_under_way(room);
		progress.nowhere += open && room->last_migration == MIGRATION_NOWHERE;
		progress.refused += open && room->last_migration == MIGRATION_REFUSED;
	}
	return progress;
}

static void start_migrations(struct drain *drain);

static void on_ended(struct node *node, struct local_room *room, enum migration_outcome outcome)
{
	room->last_migration = outcome;
	room->migrate_ms =
		monotonic_ms() + (outcome == MIGRATION_REFUSED ? RETRY_REFUSED_MS : RETRY_MS);
	start_migrations(node->drain);
}

static void start_migrations(struct drain *drain)
{
	struct node *node = drain->node;
	if (!drain->on || drain->starting || !node->rooms_known || !lease_is_held(node->lease))
		return;
	unsigned moving = count_rooms(node).moving;
	uint64_t now = monotonic_ms();

	drain->starting = true;
	for (struct local_room *room = LIST_FIRST(&node->rooms.all);
	     room && moving < MIGRATIONS_AT_ONCE; room = LIST_NEXT(room, link)) {
		if (room->state < ROOM_CLOSING && room->listed && !room->migration &&
		    now >= room->migrate_ms) {
			migration_begin(node, room, on_ended);
			moving++;
		}
	}
	drain->starting = false;
}

static void reply_with_state(struct api_job *job, struct drain_progress progress)
{
	json_t *reply = json_object();
	put_text(reply, "node", job->node->config.node.name);
	put(reply, "draining", json_boolean(job->node->drain->on));
	put_number(reply, "rooms", progress.rooms);
	put_number(reply, "stuck", progress.nowhere + progress.refused);
	job_succeed(job, reply);
}

static void call_off(struct api_job *job, struct drain_progress progress)
{
	turn(job->node->drain, false);
	job_refuse(job, "no_capacity",
		   "node: %s has %u rooms with nowhere to go, so the drain is called off: %s, or "
		   "drain with \"wait\" to let them play to their end",
		   job->node->config.node.name, progress.nowhere + progress.refused,
		   progress.refused
			   ? "they were refused, or are too large; see this node's log for why"
			   : "no other ready node has their labels and space; add a node");
}

/* Returns false if it is too early to say. */
static bool answer(const struct asker *asker, struct drain_progress progress)
{
	const struct node *node = asker->job->node;
	bool stuck = node->drain->on && !progress.moving && progress.nowhere + progress.refused > 0;
	bool empty = node->rooms_known && !progress.rooms;

	if (stuck && !asker->job->request.wait)
		call_off(asker->job, progress);
	else if (empty || !node->drain->on || monotonic_ms() >= asker->answer_by_ms)
		reply_with_state(asker->job, progress);
	else
		return false;
	return true;
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
	struct drain *drain = context;
	struct drain_progress progress = count_rooms(drain->node);
	struct asker *asker;
	(void)unused, (void)what;

	while ((asker = STAILQ_FIRST(&drain->askers)) && answer(asker, progress)) {
		STAILQ_REMOVE_HEAD(&drain->askers, link);
		free(asker);
	}
	start_migrations(drain);
	if (drain->on || asker)
		timer_set(drain->timer, CHECK_MS);
}

void drain_run(struct api_job *job)
{
	struct node *node = job->node;
	struct asker *asker = allocate_zeroed(sizeof *asker);

	*asker = (struct asker){.job = job, .answer_by_ms = monotonic_ms() + ANSWER_WITHIN_MS};
	STAILQ_INSERT_TAIL(&node->drain->askers, asker, link);
	for (struct local_room *room = LIST_FIRST(&node->rooms.all); room && !node->drain->on;
	     room = LIST_NEXT(room, link)) {
		room->last_migration = MIGRATION_DONE;
		room->migrate_ms = 0;
	}
	turn(node->drain, true);
}

void undrain_run(struct api_job *job)
{
	turn(job->node->drain, false);
	reply_with_state(job, (struct drain_progress){.rooms = count_rooms(job->node).rooms});
}

struct drain *drain_new(struct node *node)
{
	struct drain *drain = allocate_zeroed(sizeof *drain);
	drain->node = node;
	drain->timer = must(evtimer_new(node->loop, on_timer, drain));
	STAILQ_INIT(&drain->askers);
	return drain;
}
