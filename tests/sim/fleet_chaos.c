/*
 * Matches on a fleet whose nodes crash, drain, fill up and lose touch, with a Redis that stops and
 * forgets, and players who lie.
 */
#include <inttypes.h>
#include <stdio.h>

#include "client/c/core/client.h"
#include "rooms/room/room.h"
#include "tests/sim/disk.h"
#include "tests/sim/faults.h"
#include "tests/sim/loss_check.h"
#include "tests/sim/outages.h"
#include "tests/sim/seeds.h"
#include "tests/sim/session_game.h"

enum { LONG_RUN_SEEDS = 100 };

static struct {
	uint64_t failovers, passed_on, long_waits, drains, forks, rejected;
	uint64_t disk_reads, whole_replays, records_put_back, orphans_put_back, ends_put_back;
	uint64_t lost_to[OBSTACLE_COUNT], false_reports, false_refusals;
	struct outage_counts outages;
} totals;

static void forge_log(struct player *player)
{
	struct history *history = &player->client->recovery_log.history;
	if (history->count && player->client->standby.active)
		history->segments[(history->oldest + history->count - 1) % history->capacity]
			.records[7] = 0x5a;
}

static void forge_claim(struct player *player)
{
	if (player->client->standby.active)
		player->client->recovery_log.proven.record |= 1 << 20;
}

static void forge_checkpoint(struct player *player)
{
	struct held_checkpoint *checkpoint = &player->client->recovery_log.usable;
	if (checkpoint->data)
		memset(checkpoint->data + checkpoint->size / 2, 0, 4);
}

/* A true claim, but only as far as its checkpoint. */
static void cut_log_short(struct player *player)
{
	struct recovery_log *log = &player->client->recovery_log;
	if (log->usable.data)
		log->proven = log->usable.head.position;
}

/* Keeps to its first checkpoint, from before any kick or move. */
static void stay_stale(struct player *player)
{
	if (player->client->recovery_log.usable.data)
		player->client->recovery_log.incoming_serial = UINT32_MAX;
	cut_log_short(player);
}

static struct room_settings pick_settings(struct world *world)
{
	struct room_settings settings = room_settings_default();
	settings.tick_hz = PICK(world, 5, 15, 15, 30, 60);
	settings.encrypt = random_chance(&world->random, 0.3);
	settings.wait_ms = PICK(world, 0, 0, 0, 100);
	settings.spectator_delay_ms = PICK(world, 0, 1000);
	settings.snapshot_kb = PICK(world, 0, 0, 4);
	settings.snapshot_interval_ms = 3000;
	/* Most logs outgrow memory. A snapshot's frames must stay while a lossy link loads it. */
	uint32_t small_kb = settings.snapshot_kb ? 128 : 32;
	settings.history_kb = PICK(world, small_kb, small_kb, 4096);
	settings.empty_timeout_ms = 600000;
	settings.away_after_ms = PICK(world, 2000, 5000);
	settings.previews = random_chance(&world->random, 0.4);
	return settings;
}

/* Player 0 is honest and never loses its history, so there is always someone to recover from. */
static void add_player(struct match *match, uint16_t seat)
{
	static void (*const LIES[])(struct player *) = {forge_log, forge_claim, forge_checkpoint,
							cut_log_short, stay_stale};
	struct world *world = match->world;
	struct behaviour behaviour = {
		.inputs_per_tick = 1,
		.input_bytes = PICK(world, 16, 16, 16, 100, 400),
		.reports_hashes = true,
		.pump_interval_us = PICK(world, 0, 0, 16667),
	};
	/* Inputs are kept for a fork by size, and these runs have forks that last for seconds. */
	behaviour.input_bytes = (unsigned)min(behaviour.input_bytes,
					      max(16, 500 / match->description.settings.tick_hz));
	if (match->has_sessions)
		session_game_pick_behaviour(world, &behaviour);
	struct impairment link = {
		.delay_us = PICK(world, 1000, 30000, 30000, 80000),
		.jitter_us = PICK(world, 0, 0, 20000),
		.loss = PICK(world, 0, 0, 5, 20) / 100.0,
		.duplication = PICK(world, 0, 0, 10) / 100.0,
	};
	struct player *player = player_add(match, seat, &behaviour, &link);
	if (world->player_count > 1 && random_chance(&world->random, 0.25))
		player->tamper = LIES[random_between(&world->random, 0, 4)];
}

static bool is_settled(struct fleet *fleet)
{
	const struct world *world = fleet->world;
	if (!fleet_is_steady(fleet))
		return false;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		if (!agent_redis(&fleet->agents[i]))
			return false;
	const struct room *room = match_room(fleet->match);
	if (room->state == ROOM_PAUSED)
		match_command(fleet->match, IPC_RESUME, 0);
	for (unsigned i = 0; i < world->player_count; i++) {
		const struct player *player = world->players[i];
		tickrelay_info info = player_info(player);
		const struct seat *seat = &room->seats[player->seat];
		if (!player->closed &&
		    (info.state != TICKRELAY_LIVE || info.epoch != room->run.epoch ||
		     info.inputs_queued || !seat_is_live(seat) || seat_has_inputs(seat)))
			return false;
	}
	return room->state == ROOM_RUNNING && !room->backfill.active;
}

static void end_faults(struct world *world)
{
	for (unsigned i = 0; i < world->player_count; i++)
		player_stop_inputs(world->players[i]);
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++) {
		world->nodes[i].outputs_left = -1;
		node_unfill(&world->nodes[i]);
	}
	faults_reboot_nodes(world, 1);
	world_run(world, SECONDS(5));
}

static void close_match(struct match *match)
{
	match_command(match, IPC_CLOSE, 0);
	RUN_UNTIL(match->world, match->closed, SECONDS(20));
	world_run(match->world, MS(500));
}

/*
 * A game's state is a digest of all its frames, and starts again only when it is told of a fork or
 * given a snapshot. So equal states mean that nobody held another frame without being told.
 */
static void judge(struct fleet *fleet, const struct loss_check *check)
{
	const struct world *world = fleet->world;
	const struct match *match = fleet->match;
	bool whole = fleet_read_replay(fleet), anyone_lied = false;
	const struct player *observer = NULL;
	for (unsigned i = 0; i < world->player_count; i++)
		anyone_lied |= world->players[i]->tamper != NULL;
	CHECK(world, whole || anyone_lied || match->description.settings.snapshot_kb);
	CHECK(world, world->counters.desyncs == 0);

	for (unsigned i = 0; i < world->player_count; i++) {
		const struct player *player = world->players[i];
		if (!player->saw_end) {
			/* A ticket from just before a crash may be lost, or a liar the only one
			 * with history. */
			bool late_joiner =
				player->seat >=
				match->description.seats - match->description.settings.spare_seats;
			CHECK(world,
			      player->closed && (late_joiner ||
						 (player->reason == TICKRELAY_REASON_NO_SUCH_ROOM &&
						  check->is_disbelieved[i]) ||
						 (player->reason == TICKRELAY_REASON_HISTORY_GONE &&
						  !whole)));
			continue;
		}
		observer = observer ? observer : player;
		CHECK(world, player->state == (whole ? match->replayed_state : observer->state));
		CHECK(world, !whole || player->session->unaccountable ||
				     player->session->logged == player->session->sent ||
				     player_info(player).role == TICKRELAY_SPECTATOR);
	}
	CHECK(world, observer);
	totals.whole_replays += whole;
}

/* A match that has ended must not turn into a lost one when Redis forgets its end. */
static void roll_back_the_end(struct outages *outages)
{
	struct fleet *fleet = outages->fleet;
	outages_roll_back(outages);
	RUN_UNTIL(fleet->world, redis_is_up(&fleet->redis), SECONDS(20));
	world_run(fleet->world, fleet->redis.lost_after_us + SECONDS(3));
	CHECK(fleet->world, fleet->redis.data.has_closed_event);
	totals.ends_put_back++;
}

/* Lets the faults take their course, before nodes come back or get space again. */
static void await_outcome(struct fleet *fleet, const struct loss_check *check)
{
	struct world *world = fleet->world;
	uint64_t end_us = world->now_us + SECONDS(30);
	while (!loss_check_room_runs(fleet) && !loss_check_is_over(check) && world->now_us < end_us)
		world_run(world, MS(5));
}

static void inject_faults(struct outages *outages, const struct loss_check *check)
{
	struct fleet *fleet = outages->fleet;
	struct world *world = fleet->world;
	double outage_share = PICK(world, 0, 20, 20, 50) / 100.0;
	for (unsigned step = 0; step < 10; step++) {
		world_run(world, MS(random_between(&world->random, 20, 2500)));
		if (loss_check_is_over(check))
			return;
		faults_reboot_nodes(world, 0.3);
		outages_step(outages);
		if (!random_chance(&world->random, outage_share)) {
			faults_inject_in_fleet(fleet, add_player);
			continue;
		}
		outages_inject(outages);
		if (random_chance(&world->random, 0.5))
			await_outcome(fleet, check);
	}
}

static void count(const struct fleet *fleet, const struct loss_check *check)
{
	totals.failovers += fleet->failovers;
	totals.passed_on += fleet->passed_on;
	totals.drains += fleet->drains;
	totals.forks += fleet->world->counters.forks;
	totals.rejected += fleet->world->counters.evidence_rejected;
	totals.disk_reads += disk_reads(fleet->world->disk);
	totals.records_put_back += check->records_put_back;
	totals.orphans_put_back += check->records_from_players;
	totals.long_waits += check->long_waits;
	totals.false_reports += check->false_reports;
	totals.false_refusals += check->false_refusals;
	totals.lost_to[check->lost_to]++;
}

static void run_seed(uint64_t seed)
{
	struct world *world = world_new(seed);
	struct room_settings settings = pick_settings(world);
	unsigned players = PICK(world, 1, 2, 3, 4, 6);
	struct match *match = match_create(world, &settings, players, PICK(world, 0, 20, 1024));
	match->has_sessions = seed_has_sessions(seed);
	struct fleet *fleet = fleet_start(match, WORLD_NODES_MAX);
	struct outages outages = outages_start(fleet, &totals.outages);
	struct loss_check check;
	loss_check_start(&check, fleet);
	fleet->redis.lost_after_us = SECONDS(LOST_AFTER_S_DEFAULT);
	for (unsigned seat = 0; seat < players; seat++)
		add_player(match, (uint16_t)seat);
	RUN_UNTIL(world, recovery_log_claim(&world->players[0]->client->recovery_log).proof,
		  SECONDS(20));

	inject_faults(&outages, &check);
	/* A room that was given up must stay so when Redis forgets that, and nodes get space. */
	if (check.lost_to && redis_is_up(&fleet->redis) && random_chance(&world->random, 0.5))
		outages_roll_back(&outages);
	end_faults(world);
	RUN_UNTIL(world, loss_check_is_over(&check) || is_settled(fleet), SECONDS(90));
	if (check.lost_to) {
		RUN_UNTIL(world, loss_check_all_have_left(world) || check.has_come_back,
			  SECONDS(30));
	} else if (!loss_check_is_over(&check)) {
		close_match(match);
		judge(fleet, &check);
		if (random_chance(&world->random, 0.2))
			roll_back_the_end(&outages);
	}
	count(fleet, &check);
	world_free(world);
}

/* False if a long run never came to something that it is meant to cover. */
static bool print_totals(uint64_t seeds)
{
	const struct {
		uint64_t count;
		const char *what;
		bool may_be_missing;
	} rows[] = {
		{totals.failovers, "failovers", false},
		{totals.passed_on, "of them passed on by a full node", false},
		{totals.long_waits, "rooms taken over later than lost_after_s", false},
		{totals.drains, "drains", false},
		{totals.forks, "forks told", false},
		{totals.rejected, "uploads rejected", false},
		{totals.disk_reads, "reads of history that memory no longer had", false},
		{totals.whole_replays, "replays whole", false},
		{totals.outages.short_outages, "outages of Redis shorter than lost_after_s", false},
		{totals.outages.long_outages, "outages of Redis longer than that", false},
		{totals.outages.rollbacks, "rollbacks", false},
		{totals.outages.flushes, "flushes", false},
		{totals.outages.long_partitions, "owners cut off for longer than lost_after_s",
		 false},
		{totals.records_put_back, "records put back", false},
		{totals.orphans_put_back, "records put back whose owner had died", false},
		{totals.ends_put_back, "closed events put back", false},
		{totals.lost_to[OBSTACLE_NO_SPACE], "rooms lost with no space", false},
		{totals.lost_to[OBSTACLE_NO_CONTACT], "rooms lost with no player in contact",
		 false},
		{totals.lost_to[OBSTACLE_PARTITION], "rooms lost under a partition", true},
		{totals.false_reports, "rooms reported lost that played on, under a partition",
		 true},
		{totals.false_refusals, "rooms whose players were turned away, under a partition",
		 true},
	};
	bool is_covered = true;
	printf("%" PRIu64 " seeds agree:\n", seeds);
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		bool is_missing =
			!rows[i].count && !rows[i].may_be_missing && seeds >= LONG_RUN_SEEDS;
		printf("%9" PRIu64 " %s%s\n", rows[i].count, rows[i].what,
		       is_missing ? ": the faults no longer cover this" : "");
		is_covered &= !is_missing;
	}
	return is_covered;
}

int main(int argc, char **argv)
{
	return !print_totals(run_seeds(argc, argv, run_seed));
}
