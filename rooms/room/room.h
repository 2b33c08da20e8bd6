/* A room: its seats, its log and its clock, from creation to release. */
#pragma once

#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lockstep/hold.h"
#include "rooms/log/log.h"
#include "rooms/room/seat.h"

/* Entries that the next frame owes, beside inputs. */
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

/* How far into the log a seat may see. */
struct horizon {
	uint32_t frame, record;
	uint32_t fresh_record; /* where the newest frame starts */
};

struct roster {
	uint8_t *entries;
	uint32_t size, capacity;
	bool in_scratch;      /* it has outgrown its place in the room's pages */
	uint32_t first_bytes; /* what its capacity was worked out from */
	uint64_t log_at_us;   /* a state room's changes wait for this */
};

/* A tick with more datagrams than one turn may send. */
struct long_tick {
	uint64_t resume_at_us;
	uint16_t next_seat;
	bool heartbeat_due;
};

struct room {
	/* What an ordinary tick uses comes first. */
	_Alignas(64) struct engine *engine;
	struct seat *seats;
	uint64_t tick_at_us;
	uint64_t repeat_at_us, replay_at_us, housekeeping_at_us;
	uint32_t period_us;
	uint8_t tick_hz, period_remainder, remainders;
	uint8_t state; /* enum room_state */
	/* Actors are seated from 0 up and spectators from the top down, so loops skip the middle.
	 */
	uint16_t actor_end, first_spectator, seat_count;
	uint8_t pending;
	bool encrypted, waits, holding, delays;
	bool has_standby, is_state_room;
	bool frozen;          /* on its way to or from another node */
	uint16_t frame_share; /* bytes of one frame that a seat may fill */
	uint32_t credit_per_tick, credit_limit;
	uint32_t repeat_bytes; /* for each of a tick's two datagrams */
	uint32_t away_after_ms;
	uint16_t seats_unserved;   /* in a long tick */
	uint16_t repeat_seat;      /* the first in the next turn of early repeats */
	uint32_t key_first_record; /* under the current record key; UINT32_MAX until there is one */
	struct horizon head;
	struct log log;

	struct horizon delayed; /* what spectators see, if the room delays them */
	struct delay_line *delay_line;
	struct seat_detail *details;
	uint32_t first_page, page_count;
	uint32_t state_kb; /* that the state room has reserved */
	uint32_t next_in_bucket;
	bool final_report_sent;
	uint8_t end_reason;
	uint64_t start_by_us; /* NEVER until an actor has joined */
	uint64_t end_by_us, hold_until_us, heartbeat_at_us;
	struct hold hold;
	uint64_t seat_housekeeping_at_us; /* not before */
	uint64_t ended_us, release_at_us;
	uint64_t empty_since_us; /* NEVER while an actor is connected or away */
	uint32_t event_serial;
	uint32_t streamed_record, control_generation;
	uint64_t flush_replay_at_us;
	uint32_t key_label;
	uint8_t record_key[KEY_BYTES];
	struct run run;
	uint32_t first_frame_of_run;
	uint64_t run_began_us, thaw_at_us;
	bool handed_over;
	uint64_t joins_us, connections_us; /* rate limits */
	struct long_tick long_tick;
	uint16_t catch_up_seat; /* the first in the next turn */
	struct checkpoints checkpoints;
	struct backfill backfill;
	uint32_t next_epoch; /* if ROOM_MOVED */
	struct node_addresses next_node;
	struct roster roster;
	struct roster_snapshot *roster_snapshot; /* NULL unless a seat is loading it */
	struct state_room *state_room;           /* NULL in a lockstep room */
	struct messages *messages;               /* NULL until it is needed */
	struct desyncs *desyncs;
	struct snapshots *snapshots; /* NULL if the room takes none */
	struct results *results;     /* NULL until there is something to keep */
	struct room_settings settings;
	struct room_identity identity;
};

enum { ROOM_HOT_BYTES = offsetof(struct room, delayed) };

static inline struct seat_detail *seat_detail(const struct room *room, const struct seat *seat)
{
	return &room->details[seat->number];
}

static inline const struct horizon *seat_horizon(const struct room *room, const struct seat *seat)
{
	return seat->flags & SEAT_SPECTATING && room->delays ? &room->delayed : &room->head;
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

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator */
#define for_seats(name, room, first, end) \
	for (struct seat *name = (room)->seats + (first); name < (room)->seats + (end); name++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define for_each_actor(name, room) for_seats(name, room, 0, (room)->actor_end)
#define for_each_spectator(name, room) \
	for_seats(name, room, (room)->first_spectator, (room)->seat_count)
#define for_each_seat(name, room) for_seats(name, room, 0, (room)->seat_count)

/* Reserves all that the room will need. `roster_bytes` is for the seats it starts with. */
enum engine_error room_create(struct engine *engine, const struct ipc_create *request,
			      size_t roster_bytes, uint32_t epoch, struct room **created);
/* Ends the room's clock. It stays, closed or moved, until control releases it. */
void room_stop(struct room *room, enum room_state state);
void room_destroy(struct room *room);
struct room *room_find(struct engine *engine, const uint8_t instance[INSTANCE_BYTES]);

/* Sets the room's timer for the first thing that is due. */
void room_schedule(struct room *room);

/* Asks for a turn at the room's housekeeping by `due_us`. */
void room_wake_by(struct room *room, uint64_t due_us);
