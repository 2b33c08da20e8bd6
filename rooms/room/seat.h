/* A seat: one holder's place in a room, and its connection. */
#pragma once

#include "protocol/handshake.h"
#include "protocol/pacer.h"
#include "rooms/base/byte_queue.h"
#include "rooms/base/host.h"

enum { STAGE_BYTES = 48 };

enum seat_flag {
	/*
	 * The connection's keys are good, if only to say that it is closed. A room that has just
	 * come here has seats that count as connected and have none yet.
	 */
	SEAT_KEYED = 1 << 0,
	SEAT_ENCRYPTED = 1 << 1,
	SEAT_SPECTATING = 1 << 2,
	SEAT_BEHIND = 1 << 3,  /* being sent a snapshot or history, not live frames */
	SEAT_QUEUED = 1 << 4,  /* its input queue is not empty */
	SEAT_AWAITED = 1 << 5, /* a frame is held for its input */
	SEAT_HASH_STAGED = 1 << 6,
	SEAT_DESYNCED = 1 << 7,
};

/* All that a tick needs of a seat, in three cache lines. Its index is the connection's id. */
struct seat {
	_Alignas(64) uint8_t up_key[TAG_KEY_BYTES];
	uint8_t down_key[TAG_KEY_BYTES];
	struct peer peer;
	unsigned room : 24;
	bool in_state_room : 1; /* it has connected to a state room */
	bool game_behind : 1;   /* its client says that the game has not taken the frames */
	bool has_previews : 1;  /* it has connected to a room with previews */
	struct link link;
	uint32_t acked, sent; /* the first record that it lacks, and that it has not been sent */
	uint32_t heard_ms, progress_ms;
	uint32_t credit; /* bytes that it may still add to the log */
	uint16_t number; /* in its room */
	uint16_t next_input;
	uint8_t next_report;
	uint8_t state; /* enum seat_state */
	uint8_t flags;
	uint8_t staged;
	/* A state hash waits here for the tick, when its room is in cache. */
	uint32_t staged_hash_frame;
	uint64_t staged_hash;
	uint8_t stage[STAGE_BYTES]; /* input entries for the next frame, ready to copy */
};

_Static_assert(sizeof(struct seat) == 192, "a tick's cost is mostly the lines that it touches");

/* In an array of their own, as receiving needs them and most ticks do not. */
struct seat_ciphers {
	_Alignas(64) uint8_t up[KEY_BYTES];
	uint8_t down[KEY_BYTES];
};

/* As it is sent: the size of the room's description, those entries, and the game's state. */
struct snapshot {
	uint8_t *data;
	uint32_t size; /* 0 if there is none */
	uint32_t state_offset;
	uint32_t frame;
};

static inline struct bytes snapshot_bytes(const struct snapshot *snapshot)
{
	return (struct bytes){snapshot->data, snapshot->size};
}

/* The rest of a seat, at the same index in an array of its own. */
struct seat_detail {
	uint32_t generation;
	uint8_t role, reason;
	bool ever_joined;
	bool substitutes; /* for a player who was there, so the room stays open for it */
	/* The seat as the log last had it, and why its last holder left, if not yet logged. */
	uint8_t logged_state, unlogged_departure;
	uint32_t roster_offset;
	uint32_t name_hash;
	uint64_t expires_unix_s;
	uint64_t held_until_us; /* while reserved or away */
	struct byte_queue
		queue; /* inputs that are too large, too many or too early for the stage */
	struct seat_quality quality; /* packet counts are of earlier connections only */

	uint64_t session;
	struct sessions sessions; /* which move with the room */
	uint64_t connections_us;  /* a rate limit */
	uint64_t cookie_us;       /* of the join that made the connection */
	uint8_t client_nonce[NONCE_BYTES];
	uint32_t first_frame;

	struct pacer pacer;
	const struct snapshot *loading;
	/* For its connection, and for a join that waits for the disk. Mostly NULL. */
	struct history_window *window, *join_window;
	uint64_t foreign_fingerprint; /* of a join, which the disk showed to be from another branch
				       */
	uint32_t next_piece;
	uint8_t failed_catch_ups;  /* of this session, in a row */
	bool session_is_inherited; /* from the run before */
	uint64_t game_caught_up_us;
	bool game_is_loading; /* it has joined, and has yet to say that it is ready */

	bool is_direct;         /* both it and the room have asked for direct paths */
	uint64_t introduced_us; /* a rate limit */

	uint64_t previews_us;    /* a rate limit */
	uint16_t next_previewed; /* the first of its inputs that the others have not been sent */
	uint16_t lead;           /* in stamps, as its client says; only passed on */

	uint32_t checkpoint_pieces; /* that it has of the newest */
	bool keeper;                /* of whole checkpoints */
	bool forked;
	uint8_t backfill_penalty;
};

struct room;

/* Marks the room's roster for the next frame. */
void seat_set_state(struct room *room, struct seat *seat, enum seat_state state);
void seat_go_away(struct room *room, struct seat *seat);

/* Ends the connection of a seat that needs records or a snapshot that the room no longer has. */
void seat_abandon_catch_up(struct room *room, struct seat *seat);

/* Whether the session's link has proved too slow for it to try again. */
bool seat_is_too_slow(const struct seat_detail *detail);

void seat_send_close(struct room *room, struct seat *seat, enum reason reason);

struct seat_quality seat_quality(const struct room *room, const struct seat *seat);

static inline bool seat_is_held(const struct seat *seat)
{
	return seat->state != SEAT_FREE && seat->state != SEAT_LEFT;
}

static inline bool seat_is_reachable(const struct seat *seat)
{
	return seat->state == SEAT_CONNECTED && seat->flags & SEAT_KEYED;
}

static inline bool seat_is_at(const struct seat *seat, const struct peer *peer)
{
	return memcmp(&seat->peer.address, &peer->address, sizeof peer->address) == 0 &&
	       seat->peer.route == peer->route;
}

/* Whether an UPLINK has come on this connection. Until then, its client may lack the keys. */
static inline bool seat_was_heard(const struct seat *seat)
{
	return seat->link.highest != LINK_ORIGIN;
}

static inline bool seat_is_live(const struct seat *seat)
{
	return seat->state == SEAT_CONNECTED && !(seat->flags & SEAT_BEHIND);
}

/* Whether it makes sense to wait for its game. */
static inline bool seat_is_playing(const struct seat *seat)
{
	return seat_is_live(seat) && !seat->game_behind;
}

static inline bool seat_has_inputs(const struct seat *seat)
{
	return seat->staged || seat->flags & SEAT_QUEUED;
}
