#include "control/migration/drain.h"

#include <errno.h>
#include <unistd.h>

#include "common/log.h"

enum {
	MIGRATIONS_AT_ONCE = 8,
	CHECK_MS = 50,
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

struct drain_progress drain_progress(const struct drain *drain)
{
	struct drain_progress progress = {0};
	for (struct local_room *room = LIST_FIRST(&drain->mirror->rooms.all); room;
	     room = LIST_NEXT(room, link)) {
		bool open = room->state < ROOM_CLOSING;
		progress.rooms += room->presence != PRESENCE_ORPHANED;
		progress.moving += migration_is_under_way(room);
		progress.nowhere += open && room->drain.outcome == MIGRATION_NOWHERE;
		progress.refused += open && room->drain.outcome == MIGRATION_REFUSED;
	}
	return progress;
}

static void start_migrations(struct drain *drain);

static void on_ended(void *drain, struct local_room *room, enum migration_outcome outcome)
{
	room->drain.outcome = outcome;
	room->drain.retry_ms =
		monotonic_ms() + (outcome == MIGRATION_REFUSED ? RETRY_REFUSED_MS : RETRY_MS);
	start_migrations(drain);
}

static void start_migrations(struct drain *drain)
{
	if (!drain->on || drain->starting || !drain->mirror->complete || !drain->lease->held)
		return;
	unsigned moving = drain_progress(drain).moving;
	uint64_t now = monotonic_ms();

	drain->starting = true;
	for (struct local_room *room = LIST_FIRST(&drain->mirror->rooms.all);
	     room && moving < MIGRATIONS_AT_ONCE; room = LIST_NEXT(room, link)) {
		if (room->state < ROOM_CLOSING && room->directory.state >= REGISTERED &&
		    !room->migration && now >= room->drain.retry_ms) {
			migration_begin(drain->source, room, on_ended, drain);
			moving++;
		}
	}
	drain->starting = false;
}

static void on_timer(void *context)
{
	struct drain *drain = context;
	start_migrations(drain);
	if (drain->on)
		timer_set(drain->timer, CHECK_MS);
}

void drain_init(struct drain *drain, struct event_base *loop)
{
	drain->timer = timer_new(loop, on_timer, drain);
}
