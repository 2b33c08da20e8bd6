#include "tests/sim/faults.h"

#include <stdio.h>

#include "protocol/numbers.h"

struct impairment faults_pick_link(struct world *world)
{
	return (struct impairment){
		.delay_us = PICK(world, 100, 10000, 30000, 75000, 150000),
		.jitter_us = PICK(world, 0, 2000, 20000, 100000),
		.loss = PICK(world, 0, 0, 1, 5, 10, 20, 30) / 100.0,
		.duplication = PICK(world, 0, 0, 10) / 100.0,
		.burst_start = PICK(world, 0, 0, 1, 2) / 100.0,
		.burst_end = 0.25,
		.kbps = PICK(world, 0, 0, 20000),
		.queue_us = 100000,
	};
}

static void add_late_joiner(struct match *match, enum role role, uint16_t replaces,
			    seat_taker *add_player)
{
	struct world *world = match->world;
	char name[16];
	snprintf(name, sizeof name, "late%u", world->player_count);
	uint16_t seat = match_add_seat(match, name, role, replaces);
	if (seat != NO_SEAT)
		add_player(match, seat);
}

void faults_inject_in_room(struct match *match, seat_taker *add_player)
{
	struct world *world = match->world;
	unsigned index = (unsigned)random_between(&world->random, 0, world->player_count - 1);
	struct player *player = world->players[index];
	uint64_t duration_us = MS(PICK(world, 100, 400, 1500, 3000, 7000));
	unsigned trouble = (unsigned)random_between(&world->random, 0, 19);
	if (player->evicted || (trouble >= 17 && !index))
		return;
	if (trouble < 3) {
		player_change_address(player);
	} else if (trouble < 5) {
		player_cut_off(player, duration_us);
	} else if (trouble < 7) {
		(trouble == 5 ? &player->up : &player->down)->down_until_us =
			world->now_us + duration_us;
	} else if (trouble < 9) {
		player->asleep_until_us = world->now_us + duration_us;
	} else if (trouble < 11) {
		/* A killed app's datagrams die with its socket's last moments, not seconds later.
		 */
		path_clear(&player->up);
		player_restart(player, trouble == 9);
	} else if (trouble < 13) {
		add_late_joiner(match, PICK(world, ROLE_PLAYER, ROLE_SPECTATOR, ROLE_AUTHORITY),
				NO_SEAT, add_player);
	} else if (trouble < 16) {
		match_command(match, trouble == 13 ? IPC_PAUSE : IPC_RESUME, 0);
	} else if (trouble == 16) {
		world->control_away = true;
		world_run(world, duration_us / 4);
		control_return(world);
	} else {
		player->evicted = true;
		if (trouble == 17)
			match_command(match, IPC_KICK, player->seat);
		else if (trouble == 18)
			add_late_joiner(match, match->seats[player->seat].role, player->seat,
					add_player);
		else
			player_leave(player);
	}
}

static struct node *any_node(struct world *world)
{
	return &world->nodes[random_between(&world->random, 0, WORLD_NODES_MAX - 1)];
}

static void crash_soon(struct node *node)
{
	if (node->engine && node->outputs_left < 0)
		node->outputs_left =
			(int)random_between(&node->world->random, 1, PICK(node->world, 3, 12, 40));
}

static void partition(struct fleet *fleet, struct node *node)
{
	struct world *world = fleet->world;
	uint64_t until_us = world->now_us + MS(PICK(world, 300, 1000, 2500, 5000));
	struct agent *agent = &fleet->agents[node->index];
	if (random_chance(&world->random, 0.7))
		agent->redis_cut_until_us = max(agent->redis_cut_until_us, until_us);
	if (random_chance(&world->random, 0.7))
		agent->probe_cut_until_us = max(agent->probe_cut_until_us, until_us);
	double share = PICK(world, 0, 50, 50, 100) / 100.0;
	for (unsigned i = 0; i < world->player_count; i++)
		if (random_chance(&world->random, share))
			world->players[i]->cut_until_us[node->index] = until_us;
}

static void inject_player_fault(struct fleet *fleet, seat_taker *add_player)
{
	struct world *world = fleet->world;
	unsigned index = (unsigned)random_between(&world->random, 0, world->player_count - 1);
	struct player *player = world->players[index];
	unsigned trouble = (unsigned)random_between(&world->random, 0, 3);
	char name[16];
	snprintf(name, sizeof name, "late%u", world->player_count);

	if (trouble == 0) {
		player->asleep_until_us = world->now_us + MS(PICK(world, 500, 4000));
	} else if (trouble == 1) {
		player_change_address(player);
	} else if (trouble == 2 && index && !player->closed && fleet_is_steady(fleet)) {
		path_clear(&player->up);
		match_write_ticket(fleet->match, player->seat, player->ticket);
		player_restart(player, fleet->match->description.settings.snapshot_kb);
	} else if (trouble == 3 && fleet_is_steady(fleet)) {
		uint16_t seat = match_add_seat(fleet->match, name,
					       PICK(world, ROLE_PLAYER, ROLE_SPECTATOR), NO_SEAT);
		if (seat != NO_SEAT)
			add_player(fleet->match, seat);
	}
}

void faults_inject_in_fleet(struct fleet *fleet, seat_taker *add_player)
{
	struct world *world = fleet->world;
	struct node *node = any_node(world);
	unsigned trouble = (unsigned)random_between(&world->random, 0, 11);
	if (trouble < 3) {
		crash_soon(trouble ? fleet->match->owner : node);
	} else if (trouble < 6) {
		fleet_drain(fleet, node);
		if (trouble == 5) {
			world_run(world, MS(random_between(&world->random, 0, 40)));
			crash_soon(random_chance(&world->random, 0.5) ? node : fleet->match->owner);
		}
	} else if (trouble < 9) {
		partition(fleet, trouble == 6 ? node : fleet->match->owner);
	} else if (trouble < 11) {
		inject_player_fault(fleet, add_player);
	} else if (fleet_is_steady(fleet)) {
		match_command(fleet->match, IPC_PAUSE, 0);
	}
}

void faults_reboot_nodes(struct world *world, double chance)
{
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		if (!world->nodes[i].engine && random_chance(&world->random, chance))
			node_boot(&world->nodes[i]);
}
