/* Matches on a fleet whose nodes crash, drain and lose touch, with players who lie. */
#include <inttypes.h>
#include <stdio.h>

#include "client/c/core/client.h"
#include "rooms/room/room.h"
#include "tests/sim/faults.h"
#include "tests/sim/seeds.h"

static struct {
	uint64_t failovers, drains, forks, rejected, whole_replays;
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
	settings.history_kb = PICK(world, 32, 32, 4096); /* so that most logs outgrow memory */
	settings.empty_timeout_ms = 600000;
	settings.away_after_ms = PICK(world, 2000, 5000);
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

static void finish(struct fleet *fleet)
{
	struct world *world = fleet->world;
	for (unsigned i = 0; i < world->player_count; i++)
		player_stop_inputs(world->players[i]);
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		world->nodes[i].outputs_left = -1;
	faults_reboot_nodes(world, 1);
	world_run(world, SECONDS(5));
	RUN_UNTIL(world, is_settled(fleet), SECONDS(90));
	match_command(fleet->match, IPC_CLOSE, 0);
	RUN_UNTIL(world, fleet->match->closed, SECONDS(20));
	world_run(world, MS(500));
}

/*
 * A game's state is a digest of all its frames, and starts again only when it is told of a fork or
 * given a snapshot. So equal states mean that nobody held another frame without being told.
 */
static void judge(struct fleet *fleet)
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
	totals.failovers += fleet->failovers;
	totals.drains += fleet->drains;
	totals.forks += world->counters.forks;
	totals.rejected += world->counters.evidence_rejected;
	totals.whole_replays += whole;
}

static void run_seed(uint64_t seed)
{
	struct world *world = world_new(seed);
	struct room_settings settings = pick_settings(world);
	unsigned players = PICK(world, 1, 2, 3, 4, 6);
	struct match *match = match_create(world, &settings, players, PICK(world, 0, 20, 1024));
	struct fleet *fleet = fleet_start(match, WORLD_NODES_MAX);
	for (unsigned seat = 0; seat < players; seat++)
		add_player(match, (uint16_t)seat);
	RUN_UNTIL(world, recovery_log_claim(&world->players[0]->client->recovery_log).proof,
		  SECONDS(20));

	for (unsigned step = 0; step < 10; step++) {
		world_run(world, MS(random_between(&world->random, 20, 2500)));
		faults_reboot_nodes(world, 0.3);
		faults_inject_in_fleet(fleet, add_player);
	}
	finish(fleet);
	judge(fleet);
	world_free(world);
}

int main(int argc, char **argv)
{
	uint64_t count = run_seeds(argc, argv, run_seed);
	printf("%" PRIu64 " seeds agree: %" PRIu64 " failovers, %" PRIu64 " drains, %" PRIu64
	       " forks told, %" PRIu64 " uploads rejected, %" PRIu64 " replays whole\n",
	       count, totals.failovers, totals.drains, totals.forks, totals.rejected,
	       totals.whole_replays);
	return 0;
}
