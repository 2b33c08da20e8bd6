/* Two players whose inputs change in every frame, so that every prediction is wrong. */
#pragma once

#include "protocol/numbers.h"
#include "tests/sim/world.h"

enum {
	TICK_HZ = 60,
	MAX_PREDICTION = 12,
	WARM_UP_S = 5,
	MEASURED_S = 20,
	DELAY_BUCKET_US = 100,
	BUCKETS = 4096,
};

struct trial {
	uint64_t seed;
	uint32_t delay_us[2]; /* of each player's link to the relay, each way. A direct link has
				 their sum. */
	double loss;          /* on each link, each way; so a relayed input runs the risk twice */
	uint32_t pump_interval_us;
};

struct histogram {
	uint64_t counts[BUCKETS], total, sum;
};

struct outcome {
	struct histogram delays; /* from an input's taking to the opponent's first step with it */
	struct histogram depths[2]; /* of each player's rollbacks */
	uint64_t late_inputs;
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram->counts[min(value, BUCKETS - 1)]++;
	histogram->total++;
	histogram->sum += value;
}

/* Each adds to `outcome`. */
void play_direct(const struct trial *trial, struct outcome *outcome);
void play_relayed(const struct trial *trial, struct outcome *outcome);
