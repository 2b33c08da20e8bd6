/*
 * Bots: they play a small game through libtickrelay's public API, each from a UDP socket of its
 * own, all in the caller's thread, and then check what the relay gave them.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The least `snapshot_kb` that a room needs if it is to keep the bots' snapshots. */
enum { BOTS_SNAPSHOT_KB = 4 };

enum bots_mode { BOTS_LOCKSTEP = 1, BOTS_STATE = 2, BOTS_BOTH = BOTS_LOCKSTEP | BOTS_STATE };

/* What a state room must allow for. */
enum { BOTS_CELL_SIZE = 50, BOTS_SPEED = 60, BOTS_NOTE_BYTES = 24, BOTS_ENTITIES_EACH = 2 };

/* The side of the square map, which grows so that the population is about as dense in any room. */
unsigned bots_map_side(unsigned players);

struct bots_plan {
	const json_t *rooms;  /* replies to `create`; a bot takes each ticket */
	uint32_t seconds;     /* of play, counted in frames */
	uint32_t input_bytes; /* 1 to TICKRELAY_INPUT_MAX */
	enum bots_mode mode;
};

/* name, the modes in which it means something, help */
/* clang-format off */
#define BOTS_FIGURES(X) \
	X(rooms, BOTH, "Rooms played") \
	X(players, BOTH, "Bots in all rooms") \
	X(players_finished, BOTH, "Bots that stayed to the end") \
	X(frames_received, BOTH, "Frames or ticks, summed over all bots") \
	X(mismatched_rooms, BOTH, "Rooms whose bots disagreed") \
	X(inputs_sent, BOTH, "Inputs or moves sent") \
	X(inputs_lost, BOTH, "Inputs that never appeared, or edits that were refused") \
	X(inputs_dropped, LOCKSTEP, "Late inputs that a room with late = drop said it dropped") \
	X(inputs_refused, BOTH, "Inputs not sent, because the queue was full") \
	X(inputs_misplaced, LOCKSTEP, "Inputs that appeared twice, out of order or changed") \
	X(longest_stall_ms, BOTH, "Any bot's longest wait between two frames or ticks, in ms") \
	X(snapshots_loaded, LOCKSTEP, "Snapshots that bots started from") \
	X(entities_entered, STATE, "Times an entity came into a bot's sight") \
	X(entities_left, STATE, "Times one left it") \
	X(entities_compared, STATE, "Entities in the final views that were found right") \
	X(longest_convergence_ms, STATE, "Any room's longest wait at rest until all was right, in ms") \
	X(views_emptied, STATE, "Times a bot was told that a crash had emptied its room") \
	X(messages_sent, STATE, "Messages sent") \
	X(messages_received, STATE, "Messages received") \
	X(messages_lost, STATE, "Reliable messages that went missing without notice") \
	X(messages_excused, STATE, "Reliable messages that went missing with notice, as in a crash") \
	X(messages_misplaced, STATE, "Messages that came twice, out of order or changed") \
	X(reconnects, BOTH, "Times a bot had to join again") \
	X(datagrams_sent, BOTH, "Datagrams that bots sent") \
	X(datagrams_received, BOTH, "Datagrams that bots received")
/* clang-format on */

struct bots_results {
#define AS_FIELD(name, ...) uint64_t name;
	BOTS_FIGURES(AS_FIELD)
#undef AS_FIELD
	bool passed;
	char problem[256]; /* the first thing that went wrong; it may quote names from tickets */
};

/*
 * Plays to the end, leaves the rooms and fills in the results. False if the bots could not even
 * start, and `problem` then says why. Raises the process's limit of descriptors if it must. At
 * SIGINT or SIGTERM the bots leave early, and don't pass.
 */
bool bots_play(const struct bots_plan *plan, struct bots_results *results);
