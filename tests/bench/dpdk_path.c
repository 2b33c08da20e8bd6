/*
 * The cost of a player-tick in the shipped poll loop, from the receive burst to the release of the
 * sent mbufs, on a port made of rings. Time is virtual. Prints one JSON object.
 */
#include <rte_cycles.h>
#include <stdlib.h>

#include "common/flags.h"
#include "dataplane/clock.h"
#include "tests/bench/crowd.h"

enum {
	/* Each step brings about two receive bursts, as a core under load would see them. */
	ARRIVALS_PER_STEP = 2 * RECEIVE_BATCH_MAX,
	STEP_US_MAX = 1000,
	SETTLING_TICKS = 25,
	JOIN_PATIENCE_TICKS = 200,
	TICKS_MAX = 10000,
};

static struct workload workload = {.rooms = 10000, .seats = 10, .tick_hz = 15, .input_bytes = 16};
static uint32_t ticks = 60, copy_below;

static const struct flag FLAGS[] = {
	{"rooms", "N", "Rooms (10000)", .number = &workload.rooms, 1, 1 << 20},
	{"seats", "N", "Players in each (10)", .number = &workload.seats, SAMPLE_SEATS,
	 PLAYERS_MAX},
	{"tick-hz", "N", "Frames a second (15)", .number = &workload.tick_hz, 1, 240},
	{"input-bytes", "N", "Size of an input (16)", .number = &workload.input_bytes, 1,
	 INPUT_BYTES_MAX},
	{"loss", "PERCENT", "Datagrams lost each way (0)", .number = &workload.loss_percent, 0, 30},
	{"encrypt", NULL, "Encrypt payloads", .on = &workload.encrypt},
	{"copy-below", "BYTES", "Copy smaller bodies (as the setting's default)",
	 .number = &copy_below, 0, DATAGRAM_BYTES_MAX},
	{"ticks", "N", "Ticks to measure (60)", .number = &ticks, 30, TICKS_MAX},
	{0},
};

static struct rig rig;
static struct crowd crowd;
static uint64_t feed_bytes;

static uint64_t time_the_core(void)
{
	uint64_t began = rte_rdtsc();
	/* The real loop reads the clock at each turn, so that is paid for too. */
	while (core_turn(&rig.cores[0], rig.now_us) && clock_now_us()) {
		if (rte_ring_count(rig.tx[0]) >= ARRIVALS_PER_STEP)
			break;
	}
	feed_bytes += rig_drain_reports(&rig, 0);
	return rte_rdtsc() - began;
}

/* Returns the cycles that were the relay's. */
static uint64_t step(void)
{
	static struct rte_mbuf *sent[RIG_RING_SLOTS];
	crowd_speak(&crowd);
	uint64_t cycles = 0;
	unsigned count;
	do {
		cycles += time_the_core();
		count = rte_ring_dequeue_burst(rig.tx[0], (void **)sent, RIG_RING_SLOTS, NULL);
		for (unsigned i = 0; i < count; i++)
			crowd_hear(&crowd, sent[i]);
		uint64_t began = rte_rdtsc();
		rte_pktmbuf_free_bulk(sent, count);
		cycles += rte_rdtsc() - began;
	} while (count >= ARRIVALS_PER_STEP);
	return cycles;
}

/* Returns nanoseconds for each player. */
static double play_tick(void)
{
	uint64_t period_us = US_PER_S / workload.tick_hz, end_us = rig.now_us + period_us;
	uint64_t step_us = least(divide_up(period_us * ARRIVALS_PER_STEP, crowd.size), STEP_US_MAX);
	uint64_t cycles = 0;
	while (rig.now_us < end_us) {
		rig.now_us = least(rig.now_us + step_us, end_us);
		cycles += step();
	}
	return (double)cycles * 1e9 / (double)rte_get_tsc_hz() / crowd.size;
}

static void start(void)
{
	uint32_t seats = workload.seats + room_settings_default().spare_seats;
	/* Beside its log, a room keeps a roster and some seconds of state hashes. */
	uint64_t room_kb = crowd_history_kb(&workload) + 16 + seats + seats * workload.tick_hz / 8;
	rig.config.dataplane.max_rooms = workload.rooms;
	rig.config.dataplane.max_players = workload.rooms * seats;
	rig.config.dataplane.history_mb = (uint32_t)divide_up(workload.rooms * room_kb, 1024);
	rig.config.dataplane.copy_below = copy_below;
	rig.config.dataplane.tx_descriptors = RIG_RING_SLOTS;
	rig.prefault = true;
	rig_start(&rig);

	uint32_t patience = (uint32_t)(crowd_joining_us(&workload) * workload.tick_hz / US_PER_S) +
			    JOIN_PATIENCE_TICKS;
	crowd_open(&crowd, &rig, &workload, patience + SETTLING_TICKS + ticks + 2);
	for (uint32_t tick = 0; !crowd_is_playing(&crowd); tick++) {
		REQUIRE(tick < patience);
		play_tick();
	}
	for (unsigned tick = 0; tick < SETTLING_TICKS; tick++)
		play_tick();
}

static void start_counting(void)
{
	feed_bytes = crowd.frame_datagrams = crowd.frames_carried = 0;
	for (uint32_t i = 0; i < crowd.sample_count; i++)
		crowd.samples[i].inputs_seen = 0;
}

/* A figure counts only if all the work was done, and real clients got all of their rooms' inputs.
 */
static void verify(const struct core_counters *before, const struct core_counters *after)
{
	double share = workload.loss_percent ? 0.8 : 0.95;
	REQUIRE(after->players == crowd.size);
	REQUIRE(memcmp(before->drops, after->drops, sizeof after->drops) == 0);
	REQUIRE(after->frames - before->frames >= (uint64_t)workload.rooms * (ticks - 1));
	REQUIRE((double)(after->inputs - before->inputs) >= share * crowd.size * ticks);
	for (uint32_t i = 0; i < crowd.sample_count; i++)
		REQUIRE(crowd.samples[i].inputs_seen >= share * workload.seats * ticks);
	/* The feed may be a page behind in each room. */
	REQUIRE(feed_bytes + (uint64_t)workload.rooms * LOG_PAGE_BYTES >=
		(after->inputs - before->inputs) * workload.input_bytes);
}

static int by_size(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void report(double *costs, const struct core_counters *before,
		   const struct core_counters *after)
{
#define GAINED(counter) ((double)(after->counter - before->counter))
	double player_ticks = (double)crowd.size * ticks;
	qsort(costs, ticks, sizeof *costs, by_size);
	printf("{\"ns_per_player_tick\": %.1f, \"best_tick_ns\": %.1f, \"worst_tick_ns\": %.1f, ",
	       costs[ticks / 2], costs[0], costs[ticks - 1]);
	printf("\"rooms\": %u, \"seats\": %u, \"verifying_clients\": %u, ", workload.rooms,
	       workload.seats, crowd.sample_count);
	printf("\"datagrams_in\": %.3f, \"datagrams_out\": %.3f, ",
	       GAINED(rx_packets) / player_ticks, GAINED(tx_packets) / player_ticks);
	printf("\"bytes_in\": %.1f, \"bytes_out\": %.1f, \"bytes_fed\": %.1f, ",
	       GAINED(rx_bytes) / player_ticks, GAINED(tx_bytes) / player_ticks,
	       (double)feed_bytes / player_ticks);
	printf("\"frames_per_datagram\": %.2f, \"zero_copy_share\": %.3f}\n",
	       (double)crowd.frames_carried / (double)most(crowd.frame_datagrams, 1),
	       GAINED(tx_zero_copy) / GAINED(tx_packets));
}

int main(int argc, char **argv)
{
	static const struct usage USAGE = {
		.command = "bench-dpdk",
		.summary = "Measures a player-tick in the poll loop, on an in-memory port.",
		.flags = FLAGS,
	};
	rig_init(&rig);
	copy_below = rig.config.dataplane.copy_below;
	struct arguments arguments;
	flags_parse(&arguments, &USAGE, argc, argv);
	start();

	static double costs[TICKS_MAX];
	const struct core_counters *counters = &rig.cores[0].queue->counters;
	struct core_counters before = *counters;
	start_counting();
	for (uint32_t tick = 0; tick < ticks; tick++)
		costs[tick] = play_tick();
	struct core_counters after = *counters;
	verify(&before, &after);

	crowd_close(&crowd);
	rig_stop_cores(&rig);
	REQUIRE(rig_close(&rig));
	report(costs, &before, &after);
	return EXIT_SUCCESS;
}
