/*
 * A room. Its state, pending entries and timers change only through the functions here, which
 * assert their rules. The rest is constant, or belongs to one feature.
 */
#pragma once

#include "protocol/assert.h"
#include "rooms/log/log.h"
#include "rooms/room/features.h"
#include "rooms/room/seat.h"

/* Entries that the next frame must carry, beside inputs. */
enum pending {
	PENDING_ROSTER = 1 << 0,
	PENDING_PAUSED = 1 << 1,
	PENDING_RESUMED = 1 << 2,
	PENDING_END = 1 << 3,
	PENDING_SNAPSHOT_WANTED = 1 << 4,
	PENDING_SNAPSHOT_DONOR = 1 << 5,
	PENDING_SNAPSHOT_KEPT = 1 << 6,
	PENDING_DESYNC = 1 << 7,
};

enum room_timer {
	TIMER_TICK,
	TIMER_EARLY_REPEATS, /* lockstep rooms only */
	TIMER_FAN_OUT,       /* the next turn of a long tick */
	TIMER_STATE_UPDATES, /* state rooms only: the next slice of a tick */
	/* Only these two go on once the room has closed or moved. */
	TIMER_REPLAY_STREAM,
	TIMER_HOUSEKEEPING,
	TIMER_COUNT,
};

/* A frozen room seals no frames. */
enum freeze {
	THAWED,
	FROZEN_ARRIVING, /* until its first seat joins */
	FROZEN_LEAVING,  /* it has been handed over, so a change here would be lost */
};

struct room {
	/* What an ordinary tick uses comes first. */
	_Alignas(64) struct engine *engine;
	struct seat *seats;
	uint64_t timers[TIMER_COUNT]; /* when each is due, or NEVER */
	uint8_t state;                /* enum room_state */
	uint8_t freeze, pending;
	uint8_t remainders; /* of the period, in 1/tick_hz µs */
	bool in_service;    /* it is off the timer wheel, and goes back when its work is done */
	bool has_standby;   /* or has had one: failover/checkpoints.c */
	/* room/roster.c seats actors from 0 up, and spectators from the top down. */
	uint16_t actor_end, first_spectator;

	/* Constant, from the settings. */
	uint16_t seat_count;
	uint16_t frame_share; /* bytes of one frame that a seat may fill */
	uint8_t tick_hz, period_remainder;
	bool encrypted, waits, delays, is_state_room;
	uint32_t period_us, away_after_ms;
	uint32_t credit_per_tick, credit_limit;
	uint32_t repeat_bytes; /* for each of a tick's two datagrams */

	struct horizon head; /* room/frame_writer.c */
	struct log log;

	/* The features' parts. Those that are pointers are NULL until they are needed. */
	struct record_keys record_keys;
	struct hash_window hash_window;
	struct head_proof head_proof;
	struct fan_out fan_out;
	struct checkpoints checkpoints;
	struct spectator_delay spectator_delay;
	struct hold hold;
	struct lifecycle lifecycle;
	struct replay_stream replay_stream;
	struct migration migration;
	struct admission admission;
	struct backfill backfill;
	struct roster roster;
	struct roster_snapshot *roster_snapshot;
	struct state_room *state_room;
	struct messages *messages;
	struct desyncs *desyncs;
	struct snapshots *snapshots;
	struct results *results;
	uint32_t checkpoint_requests; /* room/room.c */
	uint32_t event_serial;        /* room/reports.c */
	uint32_t state_kb;            /* state/memory.c: what it has reserved */
	uint32_t snapshot_record; /* lockstep/snapshots.c: what a seat needs after loading one */
	uint16_t evictions;       /* failover/evictions.c: of this run */
	uint16_t catch_up_seat;   /* tick/catch_up.c: the first in the next turn */
	uint64_t seat_housekeeping_at_us; /* tick/housekeeping.c: not before */

	/* Set by lifecycle/create.c. */
	struct seat_detail *details;
	uint32_t first_page, page_count;
	uint32_t next_in_bucket;
	struct run run;
	uint64_t run_began_us;
	struct room_settings settings;
	struct room_identity identity;
};

enum { ROOM_HOT_BYTES = offsetof(struct room, checkpoints.standby) };

_Static_assert(ROOM_HOT_BYTES <= 320, "a tick's cost is mostly the lines that it touches");

static inline struct seat_detail *seat_detail(const struct room *room, const struct seat *seat)
{
	return &room->details[seat->number];
}

/* A seat's generation counts its holders. Each run numbers those it seats from its own base. */
enum { GENERATIONS_PER_EPOCH = 1 << 16 };

/* Whether its holder was given it by a run before that of `epoch`. */
static inline bool seat_predates(const struct room *room, const struct seat *seat, uint32_t epoch)
{
	return seat_detail(room, seat)->generation <= (epoch - 1) * GENERATIONS_PER_EPOCH;
}

static inline const struct horizon *seat_horizon(const struct room *room, const struct seat *seat)
{
	return seat->flags & SEAT_SPECTATING && room->delays ? &room->spectator_delay.horizon
							     : &room->head;
}

static inline unsigned room_actor_capacity(const struct room *room)
{
	return (unsigned)min(room->seat_count, seat_limits_of(&room->settings).actors);
}

static inline unsigned room_seats_used(const struct room *room)
{
	return room->actor_end + room->seat_count - room->first_spectator;
}

static inline bool room_log_is_paused(const struct room *room)
{
	bool unlogged = room->pending & (PENDING_PAUSED | PENDING_RESUMED);
	return (room->state == ROOM_PAUSED) != unlogged;
}

static inline bool room_is_holding(const struct room *room)
{
	return room->waits && room->hold.active;
}

static inline bool room_checkpoint_is_stale(const struct room *room)
{
	return room->checkpoints.requests_met != room->checkpoint_requests ||
	       room->log.newest_number >= room->checkpoints.due_page;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator */
#define for_seats(name, room, first, end) \
	for (struct seat *name = (room)->seats + (first); name < (room)->seats + (end); name++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define for_each_actor(name, room) for_seats(name, room, 0, (room)->actor_end)
#define for_each_spectator(name, room) \
	for_seats(name, room, (room)->first_spectator, (room)->seat_count)
#define for_each_seat(name, room) for_seats(name, room, 0, (room)->seat_count)

/* The first frame of which memory still has every record. */
uint32_t room_oldest_frame(const struct room *room);

/* Lets go of the log's old pages that are on the disk and that no seat needs. Flushes the TX batch.
 */
void room_trim_log(struct room *room);

/* Also queues the entry that tells the seats, and stops the timers of a room that is over. */
void room_set_state(struct room *room, enum room_state state);

/* For a room that comes from another node, whose log may not yet say if it is paused. */
void room_restore_state(struct room *room, enum room_state state, bool log_is_paused);

void room_set_freeze(struct room *room, enum freeze freeze);

/* For the roster's, snapshots' and desyncs' entries. The others follow the state. */
void room_add_pending(struct room *room, enum pending entry);
void room_cancel_pending(struct room *room, enum pending entry);

/* For the frame that is being sealed. */
static inline unsigned room_take_pending(struct room *room)
{
	assert_slow(room->in_service && !room->freeze);
	unsigned pending = room->pending;
	room->pending = 0;
	return pending;
}

/* Puts the room on the timer wheel, for the first of its timers. */
void room_schedule(struct room *room);

static inline void room_set_timer(struct room *room, enum room_timer timer, uint64_t due_us)
{
	assert_slow(due_us == NEVER || room->state < ROOM_CLOSED || timer >= TIMER_REPLAY_STREAM);
	assert_slow(due_us == NEVER ||
		    timer != (room->is_state_room ? TIMER_EARLY_REPEATS : TIMER_STATE_UPDATES));
	room->timers[timer] = due_us;
	if (!room->in_service)
		room_schedule(room);
}

/* The room has come off the wheel. room_schedule() ends its service. */
static inline void room_begin_service(struct room *room)
{
	assert_slow(!room->in_service);
	room->in_service = true;
}

/* Sets the next tick, from `tick_us`. It carries the period's fraction, so it never drifts. */
static inline void room_step_clock(struct room *room, uint64_t tick_us)
{
	assert_slow(room->in_service && room->state < ROOM_CLOSED);
	unsigned remainders = room->remainders + room->period_remainder;
	bool carry = remainders >= room->tick_hz;
	room->remainders = (uint8_t)(carry ? remainders - room->tick_hz : remainders);
	room->timers[TIMER_TICK] = tick_us + room->period_us + carry;
}

/* Asks for the room's housekeeping to run by `due_us`. */
void room_wake_by(struct room *room, uint64_t due_us);

/* After a change that the log does not record, and that must outlast a crash. */
void room_request_checkpoint(struct room *room);
