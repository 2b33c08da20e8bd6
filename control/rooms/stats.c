#include "control/rooms/stats.h"

enum { WINDOW_US_MAX = 1500 * US_PER_MS };

static const struct stats_sample NO_SAMPLE;

void stats_reset(struct stats *stats, unsigned core_count)
{
	stats->core_count = core_count;
	stats->taken = 0;
}

bool stats_take(struct stats *stats, struct reader body, uint64_t now_ms)
{
	const struct stats_sample *previous = stats_newest(stats);
	struct stats_sample *sample = &stats->samples[stats->taken % STATS_SAMPLES];
	size_t counters_size = stats->core_count * sizeof *sample->cores;

	if (reader_left(&body) != sizeof sample->head + counters_size)
		return false;
	read_into(&body, &sample->head, sizeof sample->head);
	sample->head.steering[sizeof sample->head.steering - 1] = '\0';
	sample->head.steering_reason[CHOICE_REASON_BYTES - 1] = '\0';
	read_into(&body, sample->cores, counters_size);
	for (unsigned i = 0; i < stats->core_count; i++)
		if (!stats->taken || sample->cores[i].polls != previous->cores[i].polls)
			stats->polled_ms[i] = now_ms;
	stats->taken++;
	return true;
}

const struct stats_sample *stats_newest(const struct stats *stats)
{
	return stats->taken ? &stats->samples[(stats->taken - 1) % STATS_SAMPLES] : &NO_SAMPLE;
}

const struct stats_sample *stats_oldest(const struct stats *stats)
{
	if (!stats->taken)
		return &NO_SAMPLE;
	uint64_t newest_us = stats_newest(stats)->head.uptime_us;
	uint64_t oldest = stats->taken < STATS_SAMPLES ? 0 : stats->taken - STATS_SAMPLES;
	while (newest_us - stats->samples[oldest % STATS_SAMPLES].head.uptime_us > WINDOW_US_MAX)
		oldest++;
	return &stats->samples[oldest % STATS_SAMPLES];
}

struct core_counters stats_sum(const struct stats_sample *sample, unsigned core_count)
{
	struct core_counters sum = {0};
	for (const struct core_counters *core = sample->cores; core < sample->cores + core_count;
	     core++) {
#define ADD(name, help) sum.name += core->name;
		TOTALS(ADD)
		GAUGES(ADD)
#undef ADD
		for (unsigned i = 0; i < DROP_COUNT; i++)
			sum.drops[i] += core->drops[i];
		for (unsigned i = 0; i < LATENESS_BUCKETS; i++)
			sum.lateness[i] += core->lateness[i];
	}
	return sum;
}

int stats_stalled_core(const struct stats *stats, uint64_t now_ms)
{
	for (unsigned i = 0; stats->taken && i < stats->core_count; i++)
		if (now_ms - stats->polled_ms[i] >= STANDSTILL_MS)
			return (int)i;
	return -1;
}

bool stats_are_live(const struct stats *stats, unsigned core, uint64_t now_ms)
{
	return stats->taken && now_ms - stats->polled_ms[core] < STALE_MS;
}
