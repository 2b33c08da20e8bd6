/* The way out: rooms whose time has come are sealed, hashed together, and fanned out. */
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lockstep/delay_line.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/messages/messages.h"
#include "rooms/migration/migration.h"
#include "rooms/migration/takeover.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"
#include "rooms/room/results.h"
#include "rooms/rx/inputs.h"
#include "rooms/state/roster_snapshot.h"
#include "rooms/state/state_room.h"
#include "rooms/tick/catch_up.h"
#include "rooms/tick/fan_out.h"
#include "rooms/tick/seal.h"

enum {
	/* As many as are hashed at once. */
	GROUP_ROOMS = 4,
	/* Enough to overlap cache misses; few enough not to starve receiving. */
	BURST_ROOMS = 32,
	/* After a longer stop the schedule starts afresh, instead of racing through empty frames.
	 */
	BACKLOG_US_MAX = US_PER_S,
	/* A room rests a millisecond between its seats' housekeeping for each so many seats. */
	SEATS_PER_REST_MS = 256,
};

enum tick { NO_TICK, IDLE_TICK, SEALING_TICK };

/* The rooms of one call. Each is taken two groups before its turn, and warmed one group before. */
struct burst {
	unsigned count;
	struct room *rooms[BURST_ROOMS];
};

static inline void take_room(struct engine *engine, struct burst *burst)
{
	uint32_t index;
	if (burst->count < BURST_ROOMS && wheel_take(&engine->wheel, engine->now_us, &index))
		prefetch_lines(burst->rooms[burst->count++] = &engine->rooms[index],
			       ROOM_HOT_BYTES);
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

static bool has_entries_to_seal(const struct room *room)
{
	return room->pending & ~PENDING_ROSTER ||
	       (room->pending && room->engine->now_us >= room->roster.log_at_us);
}

static inline enum tick take_tick(struct room *room)
{
	if (room->engine->now_us < room->tick_at_us)
		return NO_TICK;
	step_clock(room);
	if (__builtin_expect(room->state == ROOM_WAITING, 0))
		lifecycle_idle(room);
	if (room->frozen ||
	    (room->state != ROOM_RUNNING && !(room->pending & (PENDING_PAUSED | PENDING_END))))
		return IDLE_TICK;
	if (__builtin_expect(room->is_state_room, 0))
		return has_entries_to_seal(room) ? SEALING_TICK : IDLE_TICK;
	if (!room->waits || !inputs_hold_frame(room))
		return SEALING_TICK;
	hold_note_tick(room);
	return IDLE_TICK;
}

/* These walk every seat and any seat may ask for them, so a large room spaces them out. */
static void do_seat_housekeeping(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (now_us < room->seat_housekeeping_at_us) {
		room_wake_by(room, room->seat_housekeeping_at_us);
		return;
	}
	room->seat_housekeeping_at_us =
		now_us + (uint64_t)(room->seat_count / SEATS_PER_REST_MS) * US_PER_MS;
	room_wake_by(room, lifecycle_poll(room));
	if (room->state == ROOM_CLOSED)
		return;
	room_wake_by(room, results_poll(room));
	room_wake_by(room, checkpoints_poll(room));
	roster_snapshot_poll(room);
	catch_up_poll(room);
}

/* All that is not on every tick's path. Each step says when it next needs a turn. */
static void do_housekeeping(struct room *room)
{
	room->housekeeping_at_us = NEVER;
	room_wake_by(room, migration_poll(room));
	do_seat_housekeeping(room);
	if (room->state == ROOM_CLOSED)
		return;
	if (room->state_room)
		room_wake_by(room, state_room_poll(room));
	room_wake_by(room, messages_poll(room));
	room_wake_by(room, desyncs_poll(room));
	room_wake_by(room, snapshots_poll(room));
	room_wake_by(room, backfill_poll(room));
}

static inline void serve(struct room *room, enum tick tick, const struct seat *ahead)
{
	uint64_t now_us = room->engine->now_us;
	if (tick != NO_TICK) {
		if (room->delays)
			delay_line_step(room);
		room->repeat_at_us = NEVER;
		fan_out_tick(room, tick == SEALING_TICK, ahead);
	} else if (now_us >= room->repeat_at_us && !room->is_state_room) {
		fan_out_early_repeats(room);
	}
	if (__builtin_expect(room->seats_unserved, 0))
		fan_out_continue(room);
	/* A state room has no early repeats, and uses their timer to spread its tick out. */
	if (__builtin_expect(room->is_state_room, 0))
		room->repeat_at_us = state_room_serve(room, tick != NO_TICK);
	if (now_us >= room->replay_at_us)
		room->replay_at_us = report_records(room);
	if (__builtin_expect(now_us >= room->housekeeping_at_us, 0)) {
		if (room->state < ROOM_CLOSED) {
			do_housekeeping(room);
		} else if (!lifecycle_linger(room)) {
			room_destroy(room);
			return;
		}
	}
	room_schedule(room);
}

/* While a group computes, the memory of the next is on its way. Returns the group's size. */
static unsigned run_group(struct engine *engine, struct burst *burst, unsigned first)
{
	struct room **rooms = burst->rooms + first;
	unsigned count = (unsigned)min(burst->count - first, GROUP_ROOMS), sealed = 0;
	enum tick ticks[GROUP_ROOMS];
	struct digest_job digests[GROUP_ROOMS];

	for (unsigned i = 0; i < count; i++) {
		if (first + GROUP_ROOMS + i < burst->count)
			log_prefetch(&rooms[GROUP_ROOMS + i]->log);
		ticks[i] = take_tick(rooms[i]);
		if (ticks[i] == SEALING_TICK)
			digests[sealed++] = seal_frame(rooms[i]);
	}
	if (sealed)
		hash_batch_digests(digests, sealed);
	for (unsigned i = 0; i < count; i++) {
		take_room(engine, burst);
		bool followed = first + GROUP_ROOMS + i < burst->count;
		serve(rooms[i], ticks[i], rooms[followed ? GROUP_ROOMS + i : i]->seats);
	}
	return count;
}

static bool run_burst(struct engine *engine)
{
	struct burst burst;
	burst.count = 0;
	take_room(engine, &burst);
	if (!burst.count)
		return false;
	for (unsigned i = 1; i < 2 * GROUP_ROOMS; i++)
		take_room(engine, &burst);
	for (unsigned i = 0; i < min(burst.count, GROUP_ROOMS); i++) {
		const struct room *room = burst.rooms[i];
		prefetch_lines(room->seats, min(room->actor_end, 16) * sizeof *room->seats);
		log_prefetch(&room->log);
	}
	for (unsigned done = 0; done < burst.count;)
		done += run_group(engine, &burst, done);
	tx_flush(engine);
	engine_update_gauges(engine);
	return true;
}

bool engine_advance(struct engine *engine, uint64_t now_us)
{
	engine_set_time(engine, now_us);
	if (now_us >= engine->sweep_at_us)
		takeover_sweep(engine);
	bool syncing = now_us >= engine->sync_at_us;
	if (syncing)
		report_all_rooms(engine);
	return run_burst(engine) || syncing;
}

uint64_t engine_deadline(const struct engine *engine)
{
	return min(wheel_deadline(&engine->wheel), min(engine->sync_at_us, engine->sweep_at_us));
}
