#include "control/migration/drain.h"

#include <errno.h>
#include <unistd.h>

#include "common/log.h"
#include "protocol/numbers.h"

enum {
	STEP_MS = 1,
	/* Rooms with nowhere to go end at once, and must not hold up the event loop. */
	STEP_ROOMS_MAX = 256,
	PASS_EVERY_MS = 100,
	RETRY_MS = 500,
	/* Each offer that is refused has frozen the room for a moment. */
	RETRY_REFUSED_MS = 10000,
};

/* A link in run_dir whose text is the boot id of the dataplane that is being drained. */
#define MARKER_PATH "%s/draining"

void drain_switch(struct drain *drain, bool on)
{
	if (on == drain->on)
		return;
	log_info(on ? "draining: rooms move to other nodes" : "the drain is over: taking rooms");
	drain->on = on;
	drain->pass_next = drain->pass_count;
	for (struct local_room *room = LIST_FIRST(&drain->mirror->rooms.all); room && on;
	     room = LIST_NEXT(room, link)) {
		room->drain.outcome = MIGRATION_DONE;
		room->drain.retry_ms = 0;
	}
	char *path = allocate_text(MARKER_PATH, drain->run_dir);
	unlink(path);
	if (on && symlink(number_to_text(drain->mirror->hello.boot_id).text, path) != 0)
		log_warning("%s: %s; a restart of control will end the drain", path,
			    strerror(errno));
	free(path);
	lease_announce(drain->lease);
	timer_set(drain->timer, 0);
}

void drain_recall(struct drain *drain)
{
	char *path = allocate_text(MARKER_PATH, drain->run_dir);
	struct number_text marked = {0};
	drain->on = readlink(path, marked.text, sizeof marked.text - 1) > 0 &&
		    strcmp(marked.text, number_to_text(drain->mirror->hello.boot_id).text) == 0;
	free(path);
	timer_set(drain->timer, 0);
}

bool drain_is_busy(const struct drain *drain)
{
	return drain->on && drain->source->under_way;
}

static bool can_begin(const struct local_room *room)
{
	return room->state < ROOM_CLOSING && room->directory.state >= REGISTERED &&
	       !room->migration;
}

struct drain_progress drain_progress(const struct drain *drain)
{
	const struct history_server *history = drain->source->history_server;
	struct drain_progress progress = {.history_bytes = history->served_bytes};
	unsigned moved = 0;
	for (struct local_room *room = LIST_FIRST(&drain->mirror->rooms.all); room;
	     room = LIST_NEXT(room, link)) {
		bool open = room->state < ROOM_CLOSING;
		moved += room->state == ROOM_MOVED;
		progress.rooms += room->state != ROOM_MOVED && room->presence != PRESENCE_ORPHANED;
		progress.moving +=
			migration_is_under_way(room) || (can_begin(room) && !room->drain.retry_ms);
		progress.nowhere += open && room->drain.outcome == MIGRATION_NOWHERE;
		progress.refused += open && room->drain.outcome == MIGRATION_REFUSED;
	}
	progress.rooms += (unsigned)max(moved, history->offer_count);
	return progress;
}

json_t *drain_json(const struct drain *drain)
{
	if (!drain->on)
		return json_null();
	struct drain_progress progress = drain_progress(drain);
	unsigned stuck = progress.nowhere + progress.refused;
	const char *phase = stuck && stuck >= progress.rooms ? "stuck" : "moving";
	json_t *json = json_object();
	put_text(json, "phase", drain->mirror->complete && !progress.rooms ? "empty" : phase);
	put_number(json, "rooms", progress.rooms);
	put_number(json, "stuck", stuck);
	return json;
}

static void on_ended(void *context, struct local_room *room, enum migration_outcome outcome)
{
	(void)context;
	room->drain.outcome = outcome;
	room->drain.retry_ms =
		monotonic_ms() + (outcome == MIGRATION_REFUSED ? RETRY_REFUSED_MS : RETRY_MS);
}

static void add_to_pass(void *context, struct local_room *room)
{
	struct drain *drain = context;
	if (!can_begin(room) || monotonic_ms() < room->drain.retry_ms)
		return;
	if (drain->pass_count == drain->pass_capacity) {
		drain->pass_capacity = 2 * drain->pass_capacity + STEP_ROOMS_MAX;
		drain->pass =
			must(reallocarray(drain->pass, drain->pass_capacity, sizeof *drain->pass));
	}
	drain->pass[drain->pass_count++] = room_ref_to(&drain->mirror->rooms, room);
}

static void begin_pass(struct drain *drain)
{
	drain->pass_count = drain->pass_next = 0;
	rooms_visit(&drain->mirror->rooms, add_to_pass, drain);
}

static void begin_migrations(struct drain *drain)
{
	for (unsigned left = STEP_ROOMS_MAX;
	     left && drain->pass_next < drain->pass_count && migration_may_begin(drain->source);
	     left--) {
		struct local_room *room = room_of_ref(&drain->pass[drain->pass_next++]);
		if (room && can_begin(room))
			migration_begin(drain->source, room, on_ended, NULL);
	}
}

static void on_timer(void *context)
{
	struct drain *drain = context;
	bool can_move = drain->mirror->complete && !lease_saw_stall(drain->lease);

	if (!drain->on)
		return;
	if (can_move && drain->pass_next == drain->pass_count)
		begin_pass(drain);
	if (can_move)
		begin_migrations(drain);
	timer_set(drain->timer,
		  can_move && drain->pass_next < drain->pass_count ? STEP_MS : PASS_EVERY_MS);
}

void drain_init(struct drain *drain, struct event_base *loop)
{
	drain->timer = timer_new(loop, on_timer, drain);
}
