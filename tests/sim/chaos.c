/* Random matches under random faults, one for each seed. */
#include <inttypes.h>
#include <stdio.h>

#include "rooms/room/room.h"
#include "tests/sim/faults.h"
#include "tests/sim/seeds.h"
#include "tests/sim/session_game.h"

static struct {
	uint64_t frames, inputs, joins, roams, snapshots_loaded, previews, rollbacks;
} totals;

static bool chance(struct world *world, double probability)
{
	return random_chance(&world->random, probability);
}

static struct room_settings pick_settings(struct world *world)
{
	struct room_settings settings = room_settings_default();
	settings.tick_hz = PICK(world, 1, 5, 15, 15, 15, 20, 30, 30, 60, 240);
	settings.encrypt = chance(world, 0.3);
	settings.late = chance(world, 0.2) ? LATE_DROP : LATE_NEXT;
	settings.wait_ms = PICK(world, 0, 0, 0, 0, 50, 300);
	settings.spectator_delay_ms = PICK(world, 0, 1000);
	settings.snapshot_kb = PICK(world, 0, 64);
	settings.snapshot_interval_ms = PICK(world, 500, 3000);
	settings.history_kb = 32768;
	settings.start_timeout_ms = 3000;
	settings.empty_timeout_ms = 600000;
	settings.away_after_ms = PICK(world, 1000, 5000);
	settings.previews = chance(world, 0.4);
	settings.hash_interval = PICK(world, 1, 1, 7);
	return settings;
}

static struct player *add_player(struct match *match, uint16_t seat, size_t snapshot_bytes)
{
	struct world *world = match->world;
	bool fast = match->description.settings.tick_hz >= 60;
	struct behaviour behaviour = {
		.inputs_per_tick = PICK(world, 1, 1, 1, 1, 0, 3),
		.input_bytes =
			fast ? PICK(world, 16, 17, 40) : PICK(world, 16, 16, 17, 61, 200, 1024),
		.input_lead = PICK(world, 0, 0, 0, 1, 3),
		.snapshot_bytes = snapshot_bytes,
		.reports_hashes = true,
		.pump_interval_us = PICK(world, 0, 0, 16667),
		.drift_ppm = (int)PICK(world, 0, 100, 900, 1000) - 500,
		.playout_ms = PICK(world, 0, 0, 0, 80),
	};
	if (match->has_sessions)
		session_game_pick_behaviour(world, &behaviour);
	struct impairment link = faults_pick_link(world);
	struct player *player = player_add(match, seat, &behaviour, &link);
	player->up.impairment = faults_pick_link(world);
	return player;
}

static void add_late_joiner(struct match *match, uint16_t seat)
{
	add_player(match, seat, match->world->players[0]->behaviour.snapshot_bytes);
}

static bool is_settled(const struct match *match)
{
	const struct world *world = match->world;
	for (unsigned i = 0; i < world->player_count; i++) {
		const struct player *player = world->players[i];
		tickrelay_info info = player_info(player);
		CHECK(world, player->evicted || !player->closed);
		if (!player->evicted &&
		    (info.state != TICKRELAY_LIVE || info.inputs_queued || !player->next_frame ||
		     player->asleep_until_us > world->now_us ||
		     max(player->up.down_until_us, player->down.down_until_us) + SECONDS(1) >
			     world->now_us))
			return false;
	}
	const struct room *room = match_room(match);
	for_each_seat (seat, room)
		if (seat_has_inputs(seat) || seat->state == SEAT_AWAY) {
			bool stays = false;
			for (unsigned i = 0; i < world->player_count; i++)
				stays |= !world->players[i]->evicted &&
					 world->players[i]->seat == seat->number;
			if (stays)
				return false;
		}
	return true;
}

/* A seat that is away when its room closes misses the end, so faults that could cause that stop. */
static void calm(struct path *path, unsigned tick_hz)
{
	path->in_burst = false;
	path->impairment.burst_start = 0;
	if (tick_hz <= 5)
		path->impairment.loss = 0;
}

static void finish(struct match *match)
{
	struct world *world = match->world;
	for (unsigned i = 0; i < world->player_count; i++) {
		player_stop_inputs(world->players[i]);
		calm(&world->players[i]->up, match->description.settings.tick_hz);
		calm(&world->players[i]->down, match->description.settings.tick_hz);
	}
	RUN_UNTIL(world, match->frames_sealed, SECONDS(60));
	match_command(match, IPC_RESUME, 0);
	RUN_UNTIL(world, is_settled(match), SECONDS(120));
	world_run(world, SECONDS(2));
	RUN_UNTIL(world, is_settled(match), SECONDS(120));
	match_command(match, IPC_CLOSE, 0);
	RUN_UNTIL(world, match->closed, SECONDS(20));
	world_run(world, MS(500));
}

static void judge(const struct match *match)
{
	const struct world *world = match->world;
	bool drops = match->description.settings.late == LATE_DROP;
	CHECK(world, match->next_record == match->description.records);
	CHECK(world, world->counters.desyncs == 0 && world->counters.snapshots_rejected == 0);
	CHECK(world, world->counters.drops[DROP_MALFORMED] == 0);
	CHECK(world, world->counters.inputs >= match->entry_counts[ENTRY_INPUT] +
						       match->entry_counts[ENTRY_INPUT_DROPPED]);
	for (unsigned i = 0; i < world->player_count; i++) {
		const struct player *player = world->players[i];
		const struct session *session = player->session;
		if (player->evicted)
			continue;
		CHECK(world, player->saw_end && player->next_frame == match->description.frames);
		CHECK(world, player->state == match->replayed_state);
		if (!drops && !match->has_sessions &&
		    player_info(player).role != TICKRELAY_SPECTATOR)
			CHECK(world, session->logged == session->sent);
	}
}

static void run_seed(uint64_t seed)
{
	struct world *world = world_new(seed);
	struct room_settings settings = pick_settings(world);
	unsigned players = PICK(world, 1, 2, 2, 3, 4, 4, 6, 10);
	size_t snapshot_bytes = PICK(world, 8, 1024, 5000, 60000);
	world->chunk_shortage = PICK(world, 0, 0, 30) / 100.0;

	struct match *match = match_create(world, &settings, players, PICK(world, 0, 20, 1024));
	struct room *room = match_room(match);
	match->has_sessions = seed_has_sessions(seed);
	for_each_actor (seat, room) {
		seat->next_input = (uint16_t)(UINT16_MAX - random_between(&world->random, 0, 40));
		add_player(match, seat->number, snapshot_bytes);
	}
	for (unsigned step = settings.tick_hz == 240 ? 5 : 14; step--;) {
		world_run(world, MS(random_between(&world->random, 50, 1200)));
		faults_inject_in_room(match, add_late_joiner);
	}
	finish(match);
	judge(match);

	totals.frames += world->counters.frames;
	totals.inputs += world->counters.inputs;
	totals.joins += world->counters.joins;
	totals.roams += world->counters.roams;
	totals.previews += world->counters.previews;
	for (unsigned i = 0; i < world->player_count; i++) {
		totals.snapshots_loaded += world->players[i]->snapshots_loaded;
		if (match->has_sessions)
			totals.rollbacks += world->players[i]->session_game->info.rollbacks;
	}
	world_free(world);
}

int main(int argc, char **argv)
{
	uint64_t count = run_seeds(argc, argv, run_seed);
	printf("%" PRIu64 " seeds agree: %" PRIu64 " frames, %" PRIu64 " inputs, %" PRIu64
	       " joins, %" PRIu64 " roams, %" PRIu64 " snapshots loaded, %" PRIu64
	       " previews, %" PRIu64 " rollbacks\n",
	       count, totals.frames, totals.inputs, totals.joins, totals.roams,
	       totals.snapshots_loaded, totals.previews, totals.rollbacks);
	return 0;
}
