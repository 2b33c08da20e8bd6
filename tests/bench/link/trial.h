/* One protocol at one rate of loss: the workload that both protocols get, and what is measured. */
#pragma once

#include "tests/sim/world.h"

enum {
	MATCHES = 40,
	SEATS = 10,
	TICK_HZ = 15,
	TICK_US = US_PER_S / TICK_HZ,
	INPUT_BYTES = 16,
	ONE_WAY_US = 30 * US_PER_MS,
	/* A match is measured for these frames: a minute, after ten seconds to settle. */
	FIRST_FRAME = 10 * TICK_HZ,
	END_FRAME = FIRST_FRAME + 60 * TICK_HZ,
	SEAT_TICKS = SEATS * (END_FRAME - FIRST_FRAME),
	/* It goes on until every seat has them all, so that no slow frame escapes the count. */
	MATCH_LIMIT_S = 600,
};

_Static_assert(sizeof(struct input_head) == INPUT_BYTES, "an input carries its time of sending");

struct samples {
	uint32_t *values_us;
	size_t count, capacity;
};

/* Offered to the link, lost ones too. Bytes include IPv4 and UDP headers. */
struct traffic {
	int64_t packets, bytes;
};

struct trial {
	struct impairment link;
	struct samples frame_delay; /* from the seal until the game has the frame, in order */
	struct samples input_delay; /* from the game's call until the seal */
	struct traffic up, down;
	unsigned max_in_a_tick; /* datagrams to one seat from one seal to the next */
	uint64_t crowded_ticks; /* times that those were more than two */
};

/* Counts one seat's datagrams from one seal to the next. */
struct tick_count {
	uint64_t frames_sealed;
	unsigned datagrams;
};

static inline bool is_measured(uint64_t frame)
{
	return frame >= FIRST_FRAME && frame < END_FRAME;
}

/* When in a tick a game makes its input. A trial's seats cover the tick evenly. */
static inline uint64_t input_phase_us(uint64_t seed, unsigned seat)
{
	return (seat * MATCHES + seed) * TICK_US / SEATS / MATCHES;
}

/* Each plays one match, with a seed from 1 to MATCHES, and adds it to the trial. */
void play_tickrelay(struct trial *trial, uint64_t seed);
void play_enet(struct trial *trial, uint64_t seed);

/* For each frame that a seat's game is given. */
void trial_note_frame(struct trial *trial, unsigned seat, tickrelay_frame frame, uint64_t sealed_us,
		      uint64_t now_us);

/* For each datagram that the relay sends. */
void trial_note_downlink(struct trial *trial, struct tick_count *count, uint64_t frames_sealed,
			 size_t size);

/* With a `sign` of -1 where measuring begins, and 1 where it ends. */
void trial_note_uplink(struct trial *trial, const struct path *path, int sign);

/* Sorts the samples, after which their quantiles can be read. */
void trial_finish(struct trial *trial);
double quantile_ms(const struct samples *samples, double fraction);

void trial_free(struct trial *trial);
