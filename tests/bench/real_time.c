#include "tests/bench/real_time.h"

#include "dataplane/base/clock.h"
#include "tests/bench/threads.h"

/* Neither side drops what the other can't take. It waits, and that shows as lateness. */
enum { RECEIVE_BACKLOG_MAX = 1024, SEND_BACKLOG_MAX = RIG_RING_SLOTS / 2 };

struct race {
	struct shard *shard;
	struct rte_ring *rx, *tx;
	uint64_t offset_us; /* of the real clock from the virtual one */
	atomic_bool over;
	_Alignas(CACHE_LINE_BYTES) uint64_t generator_lag_us, generator_busy_us;
	uint64_t end_us;
};

static uint64_t race_now_us(const struct race *race)
{
	return clock_now_us() - race->offset_us;
}

static void *run_generator(void *argument)
{
	struct race *race = argument;
	struct shard *shard = race->shard;
	struct load_generator *generator = &shard->generator;
	uint64_t step_us = shard_step_us(shard), period_us = US_PER_S / generator->workload.tick_hz;
	rte_thread_register();
	while (generator->now_us < race->end_us && race->generator_lag_us < period_us) {
		uint64_t began_us = race_now_us(race), lag_us = began_us - generator->now_us;
		race->generator_lag_us = max(race->generator_lag_us, lag_us);
		bool speaks = lag_us >= step_us && rte_ring_count(race->rx) < RECEIVE_BACKLOG_MAX;
		if (!speaks && rte_ring_count(race->tx) < ARRIVALS_PER_STEP)
			continue;
		if (speaks)
			load_send(generator, generator->now_us + step_us);
		shard_play_control(shard);
		medium_deliver(generator, &shard->watch);
		race->generator_busy_us += race_now_us(race) - began_us;
	}
	race->over = true;
	return NULL;
}

/* Returns how long its turns with work took. */
static uint64_t run_relay(struct race *race)
{
	struct shard *shard = race->shard;
	struct worker *worker = shard->worker;
	uint64_t busy_us = 0, now_us = race_now_us(race);
	while (!race->over) {
		bool worked =
			rte_ring_count(race->tx) < SEND_BACKLOG_MAX && worker_poll(worker, now_us);
		uint64_t began_us = now_us;
		now_us = race_now_us(race);
		busy_us += worked ? now_us - began_us : 0;
	}
	return busy_us;
}

static void print_lateness(const struct shard *shard)
{
	uint64_t buckets[LATENESS_BUCKETS];
	for (unsigned i = 0; i < LATENESS_BUCKETS; i++)
		buckets[i] = GAINED(shard, lateness[i]);
	printf("\"lateness_us\": {\"p50\": %" PRIu64 ", \"p99\": %" PRIu64 ", \"p99.9\": %" PRIu64
	       "}, ",
	       lateness_quantile_us(buckets, 0.5), lateness_quantile_us(buckets, 0.99),
	       lateness_quantile_us(buckets, 0.999));
}

bool play_in_real_time(struct shard *shard, const struct rig *rig, uint32_t ticks)
{
	uint64_t began_us = shard->generator.now_us;
	uint64_t period_us = US_PER_S / shard->generator.workload.tick_hz;
	struct race race = {
		.shard = shard,
		.rx = rig->rx[0],
		.tx = rig->tx[0],
		.offset_us = clock_now_us() - began_us,
		.end_us = began_us + ticks * period_us,
	};
	pthread_t generator_thread = start_second_thread(run_generator, &race);
	uint64_t relay_busy_us = run_relay(&race);
	double lasted_us = (double)(race_now_us(&race) - began_us);
	pthread_join(generator_thread, NULL);

	bool held = !GAINED(shard, ticks_missed) && race.generator_lag_us < period_us;
	printf("\"held\": %s, \"ticks_missed\": %" PRIu64 ", \"generator_lag_us\": %" PRIu64 ", ",
	       held ? "true" : "false", GAINED(shard, ticks_missed), race.generator_lag_us);
	printf("\"relay_busy\": %.3f, \"generator_busy\": %.3f, ",
	       (double)relay_busy_us / lasted_us, (double)race.generator_busy_us / lasted_us);
	print_lateness(shard);
	return held;
}
