/* Each feature's part of a room. Anyone may read it, but only the file that is named writes it. */
#pragma once

#include "protocol/checkpoint.h"
#include "protocol/ipc.h"
#include "protocol/transfer.h"

/* How far into the log a seat may see. */
struct horizon {
	uint32_t frame, record;
	uint32_t fresh_record; /* where the newest frame starts */
};

/* room/record_keys.c */
struct record_keys {
	uint32_t first_record; /* under the current key; UINT32_MAX until there is one */
	uint32_t label;
	uint8_t key[KEY_BYTES];
};

/* tick/seal.c: of the newest frame that was sealed with a standby. */
struct head_proof {
	uint64_t proof;
	uint32_t record; /* that follows the frame */
};

struct actor_set {
	uint64_t bits[BIT_WORDS(ACTORS_MAX)];
};

/* Who has reported a state hash for one frame. Unless it is disputed, they all gave `hash`. */
struct hash_row {
	uint32_t frame;
	bool disputed;
	uint64_t hash;
	struct actor_set reporters;
};

/* lockstep/desyncs.c */
struct hash_window {
	struct hash_row *rows;
	uint32_t row_mask, interval;
};

/* room/roster.c */
struct roster {
	uint8_t *entries;
	uint32_t size, capacity;
	bool in_scratch;      /* it has outgrown its place in the room's pages */
	uint32_t first_bytes; /* what its capacity was worked out from */
	uint64_t log_at_us;   /* a state room's changes wait for this */
};

/* room/replay_stream.c */
struct replay_stream {
	uint32_t next_record;
	uint32_t control_generation; /* of the control that asked for it; 0 if none has */
	uint32_t due_page;           /* of the log, by which a batch has gathered */
	uint32_t stored_record;      /* those before it are on the disk */
	uint64_t flush_at_us;
	struct file_bookmark bookmark;
};

/* lockstep/hold.c */
struct hold {
	bool active;
	uint32_t frame; /* the last that was held. Frame 0 never is. */
	uint32_t published_frame;
	uint64_t began_us, until_us;
	uint64_t next_event_us; /* not before */
};

/* lockstep/delay_line.c */
struct spectator_delay {
	struct horizon horizon;
	struct delay_line *line;
};

/* In a room of no more seats than this, every seat keeps whole checkpoints. */
enum { KEEPERS_MAX = 16 };

/* failover/checkpoints.c */
struct checkpoints {
	uint8_t proof_key[TAG_KEY_BYTES];
	struct node_addresses standby;
	uint8_t *newest; /* scratch, until every seat has it */
	uint32_t size, capacity, serial;
	uint32_t due_page;     /* of the log, by which its tail has grown too long */
	uint32_t requests_met; /* the room's `checkpoint_requests` when it was made */
	uint16_t next_seat;    /* in a round of sending that takes several turns */
	bool undelivered, is_repeating, has_new_standby;
	uint64_t made_us, send_at_us;
};

struct log_position {
	uint32_t record;
	uint8_t digest[DIGEST_BYTES]; /* of the chain before it */
};

/* failover/backfill.c */
struct backfill {
	bool active;
	bool awaited;   /* someone cannot join without it, so no time is left between blocks */
	bool summoned;  /* the donor has no connection, and answers as a candidate does */
	uint16_t donor; /* NO_SEAT between blocks */
	struct log_position run_start; /* the oldest record that came with the room */
	struct log_position reached;   /* the oldest that control has been given */
	uint32_t size, turn;
	uint8_t *block; /* scratch */
	uint64_t ask_at_us, give_up_at_us, donor_done_by_us;
	uint64_t leavers_wait_until_us; /* 0 until one has wanted to go */
	uint64_t arrived[BIT_WORDS(HISTORY_BLOCK_BYTES_MAX / PIECE_BYTES)];
};

/* lifecycle/ */
struct lifecycle {
	uint64_t start_by_us; /* NEVER until an actor has joined, and enough have seats */
	uint64_t end_by_us, ended_us, release_at_us;
	uint64_t empty_since_us;   /* NEVER while an actor is connected or away */
	uint32_t reported_results; /* results_version() at the last report of ROOM_CLOSING */
	uint8_t end_reason;
	bool final_report_sent, start_requested;
	bool free_seats_unreported, is_reported_empty;
};

/* migration/ */
struct migration {
	uint64_t thaw_at_us;
	uint32_t next_epoch; /* if ROOM_MOVED */
	struct node_addresses next_node;
};

/* tick/fan_out.c */
struct fan_out {
	uint64_t repeat_seats; /* those that want an early repeat, by their numbers modulo 64 */
	uint16_t repeat_seat;  /* the first in the next turn of early repeats */
	/* Of a long tick, which has more datagrams than one turn may send. */
	uint16_t seats_left, next_seat;
	bool heartbeat_due;
	uint64_t heartbeat_at_us;
};

/* rx/admission.c: when each is next allowed. */
struct admission {
	uint64_t joins_us, connections_us;
};
