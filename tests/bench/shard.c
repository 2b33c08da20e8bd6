#include "tests/bench/shard.h"

#include <unistd.h>

#include "dataplane/base/clock.h"
#include "protocol/record.h"
#include "rooms/room/engine_state.h"

enum {
	STEP_US_MAX = 1000,
	JOIN_TIMEOUT_TICKS = 200,
	SETTLING_TICKS = 10,
	/*
	 * Long enough for nearly every lossy link to have seen a loss, and so to repeat early, and
	 * for a state room to have logged its last arrivals.
	 */
	SLOW_SETTLING_TICKS = 60,
	/* Keeps what one thread sends to the other's queue well within the rings. */
	LEAD_STEPS_MAX = 4,
	SPINS_BEFORE_SLEEP = 100000,
};

static void acknowledge_records(struct shard *shard, struct reader body)
{
	struct ipc_records records;
	read_into(&body, &records, sizeof records);
	struct ipc_stored stored = {.end_record = records.first_record};
	memcpy(stored.instance, records.instance, INSTANCE_BYTES);
	shard->replay_bytes += reader_left(&body);
	for (struct record record; record_read(&body, &record);)
		stored.end_record++;
	rig_tell(shard->worker, IPC_STORED, BYTES_OF(stored));
}

void shard_play_control(struct shard *shard)
{
	struct bytes reports = byte_ring_peek(&shard->worker->reports);
	struct reader reader = reader_of(reports.data, reports.size);
	for (struct ipc_header header; reader_left(&reader);) {
		read_into(&reader, &header, sizeof header);
		struct bytes body = read_bytes(&reader, header.size - sizeof header);
		if (header.type == IPC_RECORDS)
			acknowledge_records(shard, reader_of(body.data, body.size));
	}
	byte_ring_consume(&shard->worker->reports, reports.size);
}

static void deliver(void *argument)
{
	struct shard *shard = argument;
	shard_play_control(shard);
	shard->freeing_ns = medium_deliver(&shard->generator, &shard->watch);
}

static void send_until_next(void *argument)
{
	struct shard *shard = argument;
	load_send(&shard->generator, shard->next_us);
}

static void send_until(struct shard *shard, uint64_t now_us)
{
	shard->next_us = now_us;
	medium_as_players(send_until_next, shard);
}

/* Runs the poll loop until it is idle, and returns the nanoseconds that were the relay's. */
static uint64_t run_core(struct shard *shard, uint64_t now_us)
{
	const struct core_counters *counters = shard_counters(shard);
	uint64_t ns = 0;
	for (bool working = true; working;) {
		uint64_t enough = counters->tx_packets + 2 * ARRIVALS_PER_STEP;
		stopwatch_lap(&shard->watch);
		/* The real loop reads the clock at each turn, so that is paid for too. */
		do
			working = worker_poll(shard->worker, now_us) && clock_now_us();
		while (working && counters->tx_packets < enough);
		ns += stopwatch_lap(&shard->watch);
		medium_as_players(deliver, shard);
		ns += shard->freeing_ns;
	}
	return ns;
}

uint64_t shard_step_us(const struct shard *shard)
{
	const struct load_generator *generator = &shard->generator;
	return min(divide_up((uint64_t)US_PER_S * ARRIVALS_PER_STEP,
			     (uint64_t)generator->size * generator->workload.tick_hz),
		   STEP_US_MAX);
}

static uint64_t end_of_tick(const struct shard *shard)
{
	return shard->generator.now_us + US_PER_S / shard->generator.workload.tick_hz;
}

static void keep_pace(struct shard *shard)
{
	uint64_t steps = ++shard->steps;
	for (unsigned spins = 0; steps > shard->partner->steps + LEAD_STEPS_MAX; spins++)
		if (spins > SPINS_BEFORE_SLEEP)
			usleep(1);
}

struct tick_cost shard_play_tick(struct shard *shard, bool with_forgeries)
{
	struct load_generator *generator = &shard->generator;
	uint64_t received = shard_counters(shard)->rx_packets, forged = generator->totals.forgeries;
	uint64_t ns = 0, accepting_ns = 0, rejecting_ns = 0;
	for (uint64_t end_us = end_of_tick(shard); generator->now_us < end_us;) {
		uint64_t before_us = generator->now_us;
		if (shard->partner)
			keep_pace(shard);
		/* With its clock held back, the relay does nothing but receive. */
		if (with_forgeries) {
			load_forge(generator, ARRIVALS_PER_STEP);
			rejecting_ns += run_core(shard, before_us);
		}
		send_until(shard, min(before_us + shard_step_us(shard), end_us));
		if (with_forgeries)
			accepting_ns += run_core(shard, before_us);
		ns += run_core(shard, generator->now_us);
	}
	forged = generator->totals.forgeries - forged;
	received = shard_counters(shard)->rx_packets - received - forged;
	return (struct tick_cost){(double)(ns + accepting_ns) / generator->size,
				  (double)accepting_ns / (double)max(received, 1),
				  (double)rejecting_ns / (double)max(forged, 1)};
}

/* Step by step, since each core may receive the other's packets. */
static void warm_up_until(struct shard *shards, unsigned count, uint64_t end_us)
{
	while (shards->generator.now_us < end_us) {
		uint64_t now_us = min(shards->generator.now_us + shard_step_us(shards), end_us);
		for (struct shard *shard = shards; shard < shards + count; shard++) {
			/* At the rate that the relay allows, joining would be most of a run. */
			shard->worker->engine->limits.joins_us = 0;
			send_until(shard, now_us);
			run_core(shard, now_us);
		}
	}
}

static bool warm_up_for_a_tick(struct shard *shards, unsigned count)
{
	warm_up_until(shards, count, end_of_tick(shards));
	bool playing = true;
	for (unsigned i = 0; i < count; i++)
		playing &= load_is_playing(&shards[i].generator);
	return playing;
}

void shards_warm_up(struct shard *shards, unsigned count)
{
	for (unsigned tick = 0; !warm_up_for_a_tick(shards, count); tick++)
		REQUIRE(tick < JOIN_TIMEOUT_TICKS);
	const struct workload *workload = &shards->generator.workload;
	bool slow = workload->loss_percent || workload_is_state(workload);
	for (unsigned left = slow ? SLOW_SETTLING_TICKS : SETTLING_TICKS; left; left--)
		warm_up_for_a_tick(shards, count);
	/* A lone room ticks on the edge of the measured ticks, and would fall to either side. */
	if (workload_is_state(workload))
		warm_up_until(shards, count, (shards->generator.now_us + end_of_tick(shards)) / 2);

	for (struct shard *shard = shards; shard < shards + count; shard++) {
		shard->before = *shard_counters(shard);
		shard->replay_bytes = 0;
		shard->generator.totals = (struct totals){0};
		for (uint32_t i = 0; i < shard->generator.real_client_count; i++) {
			struct real_client *real_client = &shard->generator.real_clients[i];
			real_client->inputs_seen = real_client->poses_seen = 0;
		}
	}
}
