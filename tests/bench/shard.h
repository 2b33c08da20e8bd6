/* One core of the relay and its load generator, taking turns on one thread in virtual time. */
#pragma once

#include "tests/bench/medium.h"

/* Each step brings about two receive bursts, as a core under load would see them. */
enum { ARRIVALS_PER_STEP = 2 * RECEIVE_BATCH_MAX };

struct shard {
	struct worker *worker;
	struct load_generator generator;
	struct stopwatch watch;
	uint64_t replay_bytes;
	uint64_t next_us, freeing_ns; /* to and from the players' thread */
	struct core_counters before;  /* as they were when the measuring began */
	const struct shard *partner;  /* runs beside it on another thread; or NULL */
	_Alignas(CACHE_LINE_BYTES) atomic_uint_fast64_t steps;
};

/* The relay's nanoseconds: in all for each player, and for each datagram if there are forgeries. */
struct tick_cost {
	double player, accepted, rejected;
};

/* Returns when every player of every shard has played for a while. */
void shards_warm_up(struct shard *shards, unsigned count);

struct tick_cost shard_play_tick(struct shard *shard, bool with_forgeries);

uint64_t shard_step_us(const struct shard *shard);

/* Takes the replay stream, and says that it is stored. */
void shard_play_control(struct shard *shard);

static inline const struct core_counters *shard_counters(const struct shard *shard)
{
	return &shard->worker->queue->counters;
}

#define GAINED(shard, counter) (shard_counters(shard)->counter - (shard)->before.counter)
