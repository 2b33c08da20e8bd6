/* The last second of the dataplane's counters, from which rates and the cores' health follow. */
#pragma once

#include "protocol/ipc.h"

enum { STATS_SAMPLES = 1000 / STATS_INTERVAL_MS + 1, STALE_MS = 500, STANDSTILL_MS = 2000 };

struct stats_sample {
	struct ipc_stats head;
	struct core_counters cores[CORES_MAX];
};

struct stats {
	unsigned core_count;           /* 0 while the dataplane is away */
	uint64_t taken;                /* samples since it connected */
	uint64_t polled_ms[CORES_MAX]; /* when each core was last seen to have moved on */
	struct stats_sample samples[STATS_SAMPLES];
};

void stats_reset(struct stats *stats, unsigned core_count);

/* False if the STATS message is malformed. */
bool stats_take(struct stats *stats, struct reader body, uint64_t now_ms);

/* All zeros before the first sample. */
const struct stats_sample *stats_newest(const struct stats *stats);
/* About a second before the newest, or less after a gap. */
const struct stats_sample *stats_oldest(const struct stats *stats);

struct core_counters stats_sum(const struct stats_sample *sample, unsigned core_count);

/* A core whose poll loop has stood still for STANDSTILL_MS, or -1. */
int stats_stalled_core(const struct stats *stats, uint64_t now_ms);

/* Whether the newest sample says what the core does now. */
bool stats_are_live(const struct stats *stats, unsigned core, uint64_t now_ms);
