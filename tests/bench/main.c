/*
 * The cost of a player-tick in the shipped poll loop, from the receive burst to the release of what
 * was sent. Only the players' own time is left out. Prints one JSON object.
 */
#include <stdlib.h>

#include "common/flags.h"
#include "protocol/batch/crypto_batch.h"
#include "tests/bench/audit.h"
#include "tests/bench/footprint.h"
#include "tests/bench/real_time.h"
#include "tests/bench/threads.h"
#include "tests/bench/views.h"

enum { TICKS_MAX = 10000 };

static struct options options = {
	.workload = {.rooms = 10000, .seats = 10, .tick_hz = 15, .input_bytes = 16},
	.cores = 1,
	.ticks = 60};

static const struct flag FLAGS[] = {
	{"rooms", "N", "Rooms on each core (10000)", .number = &options.workload.rooms, 1, 1 << 20},
	{"seats", "N", "Players in each (10)", .number = &options.workload.seats, 2,
	 STATE_PLAYERS_MAX},
	{"tick-hz", "N", "Frames a second (15)", .number = &options.workload.tick_hz, 1, 120},
	{"input-bytes", "N", "Size of an input (16)", .number = &options.workload.input_bytes, 1,
	 128},
	{"loss", "PERCENT", "Datagrams lost each way on a lossy link (5)",
	 .number = &options.workload.loss_percent, 1, 20},
	{"lossy", "PERCENT", "Links that are lossy (20)", .number = &options.workload.lossy_percent,
	 1, 100},
	{"bare", NULL, "Turn off the next four. Links are clean, or with --loss all lossy",
	 .on = &options.bare},
	{"encrypt", NULL, "Encrypt payloads", .on = &options.workload.encrypt},
	{"hashes", NULL, "Report a state hash for each frame", .on = &options.workload.hashes},
	{"standby", NULL, "Send proofs and checkpoints", .on = &options.workload.standby},
	{"replay", NULL, "Keep a replay", .on = &options.workload.replay},
	{"state", "N", "Play in state rooms, with N moving avatars to a cell",
	 .number = &options.workload.per_cell, 1, 8},
	{"ticks", "N", "Ticks to measure (60)", .number = &options.ticks, 20, TICKS_MAX},
	{"copy-below", "BYTES", "Copy smaller bodies (as the setting's default)",
	 .number = &options.copy_below, 0, DATAGRAM_BYTES_MAX},
	{"versus-portable", NULL, "Use no vector lanes on every other tick",
	 .on = &options.versus_portable},
	{"forge", NULL, "Time datagrams with bad tags against good ones", .on = &options.forge},
	{"cores", "N", "bench-dpdk: poll cores (1)", .number = &options.cores, 1, RIG_CORES_MAX},
	{"hand-off", NULL, "bench-dpdk: every packet arrives at the other of two cores",
	 .on = &options.hand_off},
	{"real-time", NULL, "bench-dpdk: play against the real clock", .on = &options.real_time},
	{"players-netns", "PATH", "bench-kernel: the namespace at the other end of a veth",
	 .text = &options.players_netns},
	{"af-xdp", "IFACE", "bench-kernel: use DPDK on this veth", .text = &options.af_xdp},
	{0},
};

struct series {
	size_t count;
	double costs[RIG_CORES_MAX * TICKS_MAX];
};

static struct rig rig;
static struct shard shards[RIG_CORES_MAX];
static struct tick_cost costs[RIG_CORES_MAX][TICKS_MAX];

/* Prints what it took of memory, before the players take theirs. */
static void start_relay(void)
{
	const struct workload *workload = &options.workload;
	struct room_settings settings = load_room_settings(workload);
	uint32_t seats = workload->seats + settings.spare_seats;
	uint64_t budget_bytes = room_budget_bytes(workload);
	/* As tickrelay-nic does, it allows for some seconds of log that rooms borrow. */
	uint64_t spare_bytes =
		4ULL * workload->tick_hz * workload->seats * (workload->input_bytes + 5);
	rig.config.dataplane.cores.count = options.cores;
	rig.config.dataplane.max_rooms = options.cores * workload->rooms;
	rig.config.dataplane.max_players = options.cores * workload->rooms * seats;
	rig.config.dataplane.history_mb =
		options.cores *
		(uint32_t)divide_up(workload->rooms * (budget_bytes + spare_bytes), 1 << 20);
	rig.config.dataplane.copy_below = options.copy_below;
	medium_open(&rig, &options);

	printf("\"memory\": {\"resident_bytes\": %" PRIu64 ", \"room_budget_bytes\": %" PRIu64 ", ",
	       resident_bytes(), budget_bytes);
	printf("\"room_spare_bytes\": %" PRIu64 ", ", spare_bytes);
	printf("\"room_log_bytes\": %u, \"room_chunk_bytes\": %u, \"room_seats\": %u}, ",
	       room_reserved_log_kb(&settings) * 1024, CHUNKS_PER_ROOM * LOG_PAGE_BYTES, seats);
}

static bool is_versus(uint32_t tick)
{
	return options.versus_portable && tick % 2;
}

static void *play(void *argument)
{
	struct shard *shard = argument;
	unsigned core = shard->generator.core;
	if (core)
		rte_thread_register();
	for (uint32_t tick = 0; tick < options.ticks; tick++) {
		if (options.versus_portable)
			crypto_batch_choose(is_versus(tick) ? "libsodium" : NULL);
		costs[core][tick] = shard_play_tick(shard, options.forge);
		if (workload_is_state(&options.workload))
			views_check(&shard->generator);
	}
	return NULL;
}

static void play_on_two_cores(void)
{
	shards[0].partner = &shards[1];
	shards[1].partner = &shards[0];
	pthread_t second = start_second_thread(play, &shards[1]);
	play(&shards[0]);
	pthread_join(second, NULL);
}

static void add(struct series *series, double cost)
{
	series->costs[series->count++] = cost;
}

static void print_series(const char *name, struct series *series)
{
	if (series->count) {
		print_costs(name, series->costs, series->count);
		printf(", ");
	}
}

static void play_in_virtual_time(void)
{
	if (options.cores == 2)
		play_on_two_cores();
	else
		play(&shards[0]);

	static struct series usual, versus, accepted, rejected;
	for (unsigned core = 0; core < options.cores; core++)
		for (uint32_t tick = 0; tick < options.ticks; tick++) {
			add(is_versus(tick) ? &versus : &usual, costs[core][tick].player);
			if (options.forge) {
				add(&accepted, costs[core][tick].accepted);
				add(&rejected, costs[core][tick].rejected);
			}
		}
	print_series("ns", &usual);
	print_series("versus_ns", &versus);
	print_series("accept_ns", &accepted);
	print_series("reject_ns", &rejected);
}

static void refuse(const char *why)
{
	fprintf(stderr, "%s\n", why);
	exit(EXIT_USAGE);
}

static void read_flags(int argc, char **argv)
{
	const struct usage usage = {MEDIUM_PROGRAM, .summary = MEDIUM_SUMMARY, .flags = FLAGS};
	struct arguments arguments;
	options.copy_below = rig.config.dataplane.copy_below;
	flags_parse(&arguments, &usage, argc, argv);
	if (!options.bare)
		workload_deploy(&options.workload);
	else if (options.workload.loss_percent && !options.workload.lossy_percent)
		options.workload.lossy_percent = 100;
	bool state = workload_is_state(&options.workload);
	if (options.cores > 1 && (options.real_time || options.versus_portable || options.forge))
		refuse("--real-time, --versus-portable and --forge need --cores 1");
	if (!state && options.workload.seats > PLAYERS_MAX)
		refuse("--seats: only a state room holds so many; add --state");
	if (state && (options.cores > 1 || options.real_time || options.workload.hashes))
		refuse("--state does not go with --cores 2, --real-time or --hashes");
}

static const char *as_json(bool value)
{
	return value ? "true" : "false";
}

int main(int argc, char **argv)
{
	rig_init(&rig);
	read_flags(argc, argv);
	pin_first_thread();
	const struct workload *workload = &options.workload;
	printf("{\"rooms\": %u, \"seats\": %u, \"tick_hz\": %u, \"input_bytes\": %u, ",
	       workload->rooms, workload->seats, workload->tick_hz, workload->input_bytes);
	printf("\"workload\": {\"encrypt\": %s, \"hashes\": %s, \"standby\": %s, \"replay\": %s, ",
	       as_json(workload->encrypt), as_json(workload->hashes), as_json(workload->standby),
	       as_json(workload->replay));
	printf("\"lossy_share\": %g, \"loss_percent\": %u}, ", workload->lossy_percent / 100.0,
	       workload->loss_percent);
	printf("\"lanes\": \"%s\", ", crypto_batch_name());

	start_relay();
	for (unsigned core = 0; core < options.cores; core++) {
		shards[core].worker = &rig.workers[core];
		load_open(&shards[core].generator, &rig, core, workload);
	}
	shards_warm_up(shards, options.cores);

	bool finished = true;
	if (options.real_time)
		finished = play_in_real_time(&shards[0], &rig, options.ticks);
	else
		play_in_virtual_time();
	print_traffic(&shards[0], options.ticks);
	for (unsigned core = 0; core < options.cores; core++) {
		if (finished)
			audit(&shards[core], options.ticks, options.real_time);
		load_close(&shards[core].generator);
	}
	rig.now_us = shards[0].generator.now_us + US_PER_S;
	rig_stop_workers(&rig);
	medium_close(&rig);
	printf("}\n");
	return EXIT_SUCCESS;
}
