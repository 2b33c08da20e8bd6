#include "rooms/tick/advance.h"

#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lockstep/delay_line.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/hold.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/replay_stream.h"
#include "rooms/state/state_room.h"
#include "rooms/tick/fan_out.h"
#include "rooms/tick/internal.h"

enum {
	/* Enough to overlap cache misses; few enough not to starve receiving. */
	BURST_ROOMS = 64,
	SEATS_AHEAD_MAX = 16,
	/* After a longer stop the schedule starts afresh, and skips the missed frames. */
	BACKLOG_US_MAX = US_PER_S,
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

/* The schedule is absolute: a late tick does not delay the next. */
static inline void step_clock(struct room *room)
{
	struct engine *engine = room->engine;
	uint64_t tick_us = room->timers[TIMER_TICK], late_us = engine->now_us - tick_us;
	engine->counters->lateness[lateness_bucket(late_us)]++;
	engine->counters->ticks_missed += late_us >= room->period_us;
	if (late_us > BACKLOG_US_MAX)
		tick_us += late_us - late_us % room->period_us;
	room_step_clock(room, tick_us);
}

static bool has_entries_to_seal(const struct room *room)
{
	return room->pending & ~PENDING_ROSTER ||
	       (room->pending && room->engine->now_us >= room->roster.log_at_us);
}

static inline enum tick take_tick(struct room *room)
{
	if (room->engine->now_us < room->timers[TIMER_TICK])
		return NO_TICK;
	step_clock(room);
	if (__builtin_expect(room->state == ROOM_WAITING, 0))
		lifecycle_idle(room);
	if (room->freeze ||
	    (room->state != ROOM_RUNNING && !(room->pending & (PENDING_PAUSED | PENDING_END))))
		return IDLE_TICK;
	if (__builtin_expect(room->is_state_room, 0))
		return has_entries_to_seal(room) ? SEALING_TICK : IDLE_TICK;
	return room->waits && hold_frame(room) ? IDLE_TICK : SEALING_TICK;
}

static inline void serve(struct room *room, enum tick tick, struct lookahead *ahead)
{
	const uint64_t *timers = room->timers;
	uint64_t now_us = room->engine->now_us;
	if (tick != NO_TICK) {
		if (room->delays)
			delay_line_step(room);
		fan_out_tick(room, tick == SEALING_TICK, ahead);
	} else if (now_us >= timers[TIMER_EARLY_REPEATS]) {
		fan_out_early_repeats(room);
	}
	if (__builtin_expect(now_us >= timers[TIMER_FAN_OUT], 0))
		fan_out_continue(room);
	if (__builtin_expect(room->is_state_room, 0))
		room_set_timer(room, TIMER_STATE_UPDATES, state_room_serve(room, tick != NO_TICK));
	if (now_us >= timers[TIMER_REPLAY_STREAM])
		room_set_timer(room, TIMER_REPLAY_STREAM, replay_stream_poll(room));
	if (__builtin_expect(now_us >= timers[TIMER_HOUSEKEEPING], 0)) {
		if (room->state < ROOM_CLOSED) {
			housekeeping_run(room);
		} else if (!lifecycle_linger(room)) {
			room_destroy(room);
			return;
		}
	}
	room_schedule(room);
}

/* Asks for what the room's turn will touch, but leaves the seats of a tick to the caller. */
static inline struct lookahead warm(const struct room *room)
{
	if (room->engine->now_us < room->timers[TIMER_TICK]) {
		fan_out_prefetch_repeats(room);
		return (struct lookahead){0};
	}
	log_prefetch(&room->log);
	desyncs_prefetch(room);
	return (struct lookahead){room->seats, room->seats + min(room->actor_end, SEATS_AHEAD_MAX)};
}

static inline void finish_lookahead(const struct lookahead *ahead)
{
	prefetch_lines(ahead->next, (size_t)(ahead->end - ahead->next) * sizeof *ahead->next);
}

/* While a group computes, the memory of the next is on its way. Returns the group's size. */
static unsigned run_group(struct engine *engine, struct burst *burst, unsigned first)
{
	struct room **rooms = burst->rooms + first, *sealing[GROUP_ROOMS];
	unsigned count = (unsigned)min(burst->count - first, GROUP_ROOMS), sealing_count = 0;
	enum tick ticks[GROUP_ROOMS];

	for (unsigned i = 0; i < count; i++) {
		room_begin_service(rooms[i]);
		ticks[i] = take_tick(rooms[i]);
		if (ticks[i] == SEALING_TICK)
			sealing[sealing_count++] = rooms[i];
	}
	seal_frames(sealing, sealing_count);
	for (unsigned i = 0; i < count; i++) {
		take_room(engine, burst);
		bool followed = first + GROUP_ROOMS + i < burst->count;
		struct lookahead ahead =
			followed ? warm(rooms[GROUP_ROOMS + i]) : (struct lookahead){0};
		serve(rooms[i], ticks[i], &ahead);
		finish_lookahead(&ahead);
	}
	return count;
}

bool advance_rooms(struct engine *engine)
{
	struct burst burst;
	burst.count = 0;
	take_room(engine, &burst);
	if (!burst.count)
		return false;
	for (unsigned i = 1; i < 2 * GROUP_ROOMS; i++)
		take_room(engine, &burst);
	for (unsigned i = 0; i < min(burst.count, GROUP_ROOMS); i++) {
		struct lookahead ahead = warm(burst.rooms[i]);
		finish_lookahead(&ahead);
	}
	for (unsigned done = 0; done < burst.count;)
		done += run_group(engine, &burst, done);
	tx_flush(engine);
	engine_update_gauges(engine);
	return true;
}
