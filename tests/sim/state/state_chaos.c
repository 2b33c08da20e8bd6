/* Random state rooms under random faults, on one node for an even seed and a fleet for an odd one.
 */
#include <inttypes.h>
#include <stdio.h>

#include "client/c/core/client.h"
#include "rooms/room/room.h"
#include "rooms/state/state_room.h"
#include "tests/sim/faults.h"
#include "tests/sim/seeds.h"
#include "tests/sim/state/audit.h"
#include "tests/sim/state/random_game.h"

static struct {
	uint64_t takes[2], expectations[MUST_REFUSE + 1], updates, entities, tallies, hosts, drains,
		failovers;
} totals;

static struct room_settings pick_settings(struct world *world)
{
	struct room_settings settings = room_settings_default_state(MODEL_SEATS_MAX);
	settings.tick_hz = PICK(world, 5, 10, 20, 20, 20, 20, 30, 60, 240);
	settings.encrypt = random_chance(&world->random, 0.3);
	settings.start_timeout_ms = PICK(world, 0, 3000);
	settings.empty_timeout_ms = 600000;
	settings.away_after_ms = PICK(world, 2000, 5000);
	settings.entities = PICK(world, 8, 40, 256, 256);
	settings.entities_per_seat = PICK(world, 3, 64, 64);
	settings.view_bytes_per_s = PICK(world, 2048, 8192, 65536, 65536);
	settings.speed_slack_ms = PICK(world, 300, 1000);
	settings.host = random_chance(&world->random, 0.6);
	/* A small budget may not fill a view before the next host resets it. */
	settings.host_rotate_s = settings.view_bytes_per_s < 65536 ? 0 : PICK(world, 0, 4);
	return settings;
}

static void add_player(struct match *match, uint16_t seat)
{
	struct world *world = match->world;
	struct behaviour behaviour = {.pump_interval_us = PICK(world, 0, 0, 16667)};
	behaviour.drift_ppm = (int)PICK(world, 0, 100, 900, 1000) - 500;
	struct impairment link = faults_pick_link(world);
	struct player *player = game_join(match, seat, &behaviour, &link);
	player->up.impairment = faults_pick_link(world);
	game_of(player)->play = random_play;
}

static void play_on_one_node(struct match *match)
{
	struct world *world = match->world;
	for (unsigned step = match->description.settings.tick_hz == 240 ? 5 : 14; step--;) {
		world_run(world, MS(random_between(&world->random, 50, 1200)));
		faults_inject_in_room(match, add_player);
	}
}

static void play_on_fleet(struct fleet *fleet)
{
	struct world *world = fleet->world;
	RUN_UNTIL(world, recovery_log_claim(&world->players[0]->client->recovery_log).proof,
		  SECONDS(60));
	for (unsigned step = fleet->match->description.settings.tick_hz == 240 ? 4 : 10; step--;) {
		world_run(world, MS(random_between(&world->random, 20, 2500)));
		faults_reboot_nodes(world, 0.3);
		faults_inject_in_fleet(fleet, add_player);
		if (random_chance(&world->random, 0.7) && fleet_is_steady(fleet))
			match_command(fleet->match, IPC_RESUME, 0);
	}
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		world->nodes[i].outputs_left = -1;
	faults_reboot_nodes(world, 1);
}

static bool is_running(struct match *match)
{
	if (match->world->fleet && !fleet_is_steady(match->world->fleet))
		return false;
	if (match_room(match)->state == ROOM_PAUSED)
		match_command(match, IPC_RESUME, 0);
	return match_room(match)->state == ROOM_RUNNING;
}

static void calm(struct path *path)
{
	path->in_burst = false;
	path->impairment.burst_start = path->impairment.loss = 0;
}

/* The last edits still cross bad links, so that a lost last value would show. */
static void finish(struct match *match)
{
	struct world *world = match->world;
	for (unsigned i = 0; i < world->player_count; i++)
		game_of(world->players[i])->play = NULL;
	world_run(world, SECONDS(world->fleet ? 6 : 2));
	for (unsigned i = 0; i < world->player_count; i++) {
		calm(&world->players[i]->up);
		calm(&world->players[i]->down);
	}
	RUN_UNTIL(world, is_running(match), SECONDS(90));
	audit_await_agreement(match, SECONDS(90));
	world_run(world, SECONDS(1));
	audit_await_agreement(match, SECONDS(30));
}

static void judge_player(struct player *player, const struct model *model)
{
	const struct ipc_room *room = &player->match->description;
	struct world *world = player->match->world;
	/* A ticket from just before a crash may be lost. */
	bool may_be_lost = world->fleet && player->seat >= room->seats - room->settings.spare_seats;
	CHECK(world, !player->closed || player->evicted || may_be_lost);
	uint32_t counter = game_of(player)->counter;
	if (player->closed || player->evicted || !counter)
		return;
	const struct test_entity *entity = entity_list_find(
		&model->entities, TICKRELAY_ENTITY_ID(player->seat, COUNTER_NUMBER));
	/* A FAULT does not outlive its connection. */
	if (!entity && audit_of(world)->counter_refused[player->seat])
		return;
	CHECK(world, entity);
	CHECK(world, !memcmp(test_entity_get(model->schema, entity, COUNTER_PROPERTY).data,
			     &counter, sizeof counter));
	totals.tallies++;
}

static void judge(const struct audit *audit)
{
	struct world *world = audit->match->world;
	const struct model *model = audit_model(audit->match);
	CHECK(world, world->counters.drops[DROP_MALFORMED] == 0);
	/* Only a crash may empty the room. */
	CHECK(world, state_room_era(match_room(audit->match)) == 1 || world->fleet->failovers);
	CHECK(world, audit->settings.host || model->host == NO_HOST);
	for (unsigned i = 0; i < world->player_count; i++)
		judge_player(world->players[i], model);
	for (unsigned i = 0; i <= MUST_REFUSE; i++)
		totals.expectations[i] += audit->expectations[i];
	totals.takes[0] += audit->takes[0];
	totals.takes[1] += audit->takes[1];
	totals.updates += audit->updates_checked;
	totals.entities += model->entities.count;
	totals.hosts += world->counters.host_changes;
	totals.drains += world->fleet ? world->fleet->drains : 0;
	totals.failovers += world->fleet ? world->fleet->failovers : 0;
}

static void run_seed(uint64_t seed)
{
	struct world *world = world_new(seed);
	struct room_settings settings = pick_settings(world);
	struct schema schema = random_schema(world);
	unsigned players = PICK(world, 1, 2, 3, 4, 4, 6, 8);
	world->chunk_shortage = seed % 6 ? 0 : 0.3;
	struct audit *audit = audit_start(world, &settings, &schema, players);
	struct match *match = audit->match;
	if (seed % 2)
		fleet_start(match, WORLD_NODES_MAX);
	for_each_actor (seat, match_room(match)) {
		seat->next_input = (uint16_t)(UINT16_MAX - random_between(&world->random, 0, 40));
		add_player(match, seat->number);
	}
	if (schema.spawners != PARTY_EVERYONE || random_chance(&world->random, 0.2))
		add_player(match, match_add_seat(match, "referee", ROLE_AUTHORITY, NO_SEAT));

	if (world->fleet)
		play_on_fleet(world->fleet);
	else
		play_on_one_node(match);
	finish(match);
	judge(audit);
	audit_end(world);
	world_free(world);
}

int main(int argc, char **argv)
{
	uint64_t count = run_seeds(argc, argv, run_seed);
	printf("%" PRIu64 " seeds agree: %" PRIu64 " edits due, %" PRIu64 " barred and %" PRIu64
	       " left to the relay; %" PRIu64 " updates opened, %" PRIu64 " entities and %" PRIu64
	       " last values at the end; %" PRIu64 " hosts, %" PRIu64 " drains, %" PRIu64
	       " failovers; %" PRIu64 " take-overs, and %" PRIu64 " refused\n",
	       count, totals.expectations[MUST_APPLY], totals.expectations[MUST_REFUSE],
	       totals.expectations[MAY_REFUSE], totals.updates, totals.entities, totals.tallies,
	       totals.hosts, totals.drains, totals.failovers, totals.takes[0], totals.takes[1]);
	return 0;
}
