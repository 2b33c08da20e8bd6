/* The way out: rooms whose time has come are sealed, hashed together, and fanned out. */
#include "rooms/catch_up.h"
#include "rooms/core.h"
#include "rooms/delay_line.h"
#include "rooms/desyncs.h"
#include "rooms/fan_out.h"
#include "rooms/inputs.h"
#include "rooms/lifecycle.h"
#include "rooms/reports.h"
#include "rooms/seal.h"
#include "rooms/snapshots.h"

enum {
	/* Enough to fill vector lanes and overlap cache misses; few enough not to starve receiving.
	 */
	BURST_ROOMS = 16,
	/* After a longer stop the schedule starts afresh, instead of racing through empty frames.
	 */
	BACKLOG_US_MAX = US_PER_S,
};

enum tick { NO_TICK, IDLE_TICK, SEALING_TICK };

static inline void prefetch_lines(const void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 64)
		__builtin_prefetch((const char *)start + offset, 1);
}

static inline void prefetch_tick(const struct room *room)
{
	const struct log *log = &room->log;
	prefetch_lines(room->seats, least(room->actor_end, 16) * sizeof *room->seats);
	prefetch_lines(log->newest.data + log->newest_used - 256, 512 + 64);
	prefetch_lines(log_last_mark(log) - 1, 128);
	__builtin_prefetch(page_mark(log->newest.data, 0));
}

/* The schedule is absolute, and carries the period's fraction, so that it never drifts. */
static inline void step_clock(struct room *room)
{
	struct engine *engine = room->engine;
	uint64_t late_us = engine->now_us - room->tick_at_us;
	engine->counters->lateness[lateness_bucket(late_us)]++;
	engine->counters->ticks_missed += late_us >= room->period_us;
	if (late_us > BACKLOG_US_MAX)
		room->tick_at_us += late_us - late_us % room->period_us;

	unsigned remainders = room->remainders + room->period_remainder;
	bool carry = remainders >= room->tick_hz;
	room->remainders = (uint8_t)(carry ? remainders - room->tick_hz : remainders);
	room->tick_at_us += room->period_us + carry;
}

static inline enum tick take_tick(struct room *room)
{
	if (room->engine->now_us < room->tick_at_us)
		return NO_TICK;
	step_clock(room);
	if (room->state != ROOM_RUNNING && !(room->news & (NEWS_PAUSED | NEWS_END)))
		return IDLE_TICK;
	return room->waits && inputs_hold_frame(room) ? IDLE_TICK : SEALING_TICK;
}

/* All that is not on every tick's path. Each step says when it next needs a turn. */
static void do_chores(struct room *room)
{
	room->chores_at_us = NEVER;
	room_wake_by(room, lifecycle_review(room));
	room_wake_by(room, desyncs_review(room));
	room_wake_by(room, snapshots_review(room));
	room_wake_by(room, report_records(room));
	for_each_seat (seat, room)
		if (seat->flags & SEAT_BEHIND)
			catch_up_continue(room, seat);
}

static inline void serve(struct room *room, enum tick tick)
{
	uint64_t now_us = room->engine->now_us;
	if (tick != NO_TICK) {
		if (room->delays)
			delay_line_step(room);
		room->repeat_at_us = NEVER;
		fan_out_tick(room, tick == SEALING_TICK);
	} else if (now_us >= room->repeat_at_us) {
		fan_out_early_repeats(room);
	}
	if (__builtin_expect(now_us >= room->chores_at_us, 0)) {
		if (room->state != ROOM_CLOSED) {
			do_chores(room);
		} else if (!lifecycle_linger(room)) {
			room_destroy(room);
			return;
		}
	}
	room_schedule(room);
}

static void run_rooms(struct engine *engine, const uint32_t *due, unsigned count)
{
	struct room *rooms[BURST_ROOMS];
	enum tick ticks[BURST_ROOMS];
	struct digest_job digests[BURST_ROOMS];
	unsigned sealed = 0;

	for (unsigned i = 0; i < count; i++)
		prefetch_lines(rooms[i] = &engine->rooms[due[i]], ROOM_HOT_BYTES);
	prefetch_tick(rooms[0]);
	for (unsigned i = 0; i < count; i++) {
		if (i + 1 < count)
			prefetch_tick(rooms[i + 1]);
		ticks[i] = take_tick(rooms[i]);
		if (ticks[i] == SEALING_TICK)
			digests[sealed++] = seal_frame(rooms[i]);
	}
	if (sealed)
		lanes_digest(digests, sealed);
	for (unsigned i = 0; i < count; i++)
		serve(rooms[i], ticks[i]);
	outbox_flush(engine);
}

bool engine_advance(struct engine *engine, uint64_t now_us)
{
	uint32_t due[BURST_ROOMS];
	unsigned count = wheel_take(&engine->wheel, now_us, due, BURST_ROOMS);
	bool syncing = now_us >= engine->sync_at_us;
	if (!count && !syncing)
		return false;
	engine_set_time(engine, now_us);
	if (count)
		run_rooms(engine, due, count);
	if (syncing)
		report_all_rooms(engine);
	return true;
}

uint64_t engine_deadline(const struct engine *engine)
{
	return least(wheel_deadline(&engine->wheel), engine->sync_at_us);
}
