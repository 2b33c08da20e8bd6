/*
 * Bots: they play a small deterministic game through libtickrelay's public API, each from a UDP
 * socket of its own, all in the caller's thread, and then judge what the relay gave them.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The least `snapshot_kb` that a room needs if it is to keep the bots' snapshots. */
enum { BOTS_SNAPSHOT_KB = 4 };

struct bots_room {
	unsigned ticket_count;
	const char *const *tickets; /* unused so far; of any role: spectators only watch */
};

struct bots_plan {
	unsigned room_count;
	const struct bots_room *rooms;
	uint32_t seconds;     /* of play, counted in frames */
	uint32_t input_bytes; /* 1 to TICKRELAY_INPUT_MAX */
	/* May be NULL. Once it is set, as by a signal, the bots leave early, and don't pass. */
	const volatile sig_atomic_t *stop;
};

/* clang-format off */
#define BOTS_FIGURES(X) \
	X(rooms, "Rooms played") \
	X(players, "Bots in all rooms") \
	X(players_finished, "Bots that stayed to the end") \
	X(frames_received, "Frames, summed over all bots") \
	X(mismatched_rooms, "Rooms whose bots disagreed on a frame") \
	X(inputs_sent, "Inputs sent") \
	X(inputs_lost, "Inputs that never appeared in a frame") \
	X(inputs_dropped, "Late inputs that a room with late = drop said it dropped") \
	X(inputs_refused, "Inputs not sent, because the queue was full") \
	X(inputs_misplaced, "Inputs that appeared twice, out of order or changed") \
	X(longest_stall_ms, "Any bot's longest wait between two frames") \
	X(snapshots_loaded, "Snapshots that bots started from") \
	X(reconnects, "Times a bot had to join again") \
	X(datagrams_sent, "Datagrams that bots sent") \
	X(datagrams_received, "Datagrams that bots received")
/* clang-format on */

struct bots_verdict {
#define AS_FIELD(name, help) uint64_t name;
	BOTS_FIGURES(AS_FIELD)
#undef AS_FIELD
	bool passed;
	char problem[256]; /* the first thing that went wrong; it may quote names from tickets */
};

/*
 * Plays to the end, leaves the rooms and fills in the verdict. False if the bots could not even
 * start, and `problem` then says why. Raises the process's limit of descriptors if it must.
 */
bool bots_play(const struct bots_plan *plan, struct bots_verdict *verdict);
