#include "tests/sim/scenario.h"

const struct impairment CLEAN_LINK = {.delay_us = 30000};

int scenario_set_up(void **state)
{
	*state = world_new(1);
	return 0;
}

int scenario_tear_down(void **state)
{
	world_free(*state);
	return 0;
}

struct match *scenario_match(struct world *world, const struct room_settings *settings,
			     unsigned players, const struct behaviour *behaviour)
{
	struct match *match = match_create(world, settings, players, 0);
	assert_non_null(match);
	unsigned first = world->player_count;
	for (unsigned seat = 0; seat < players; seat++)
		player_add(match, (uint16_t)seat, behaviour, &CLEAN_LINK);
	for (unsigned i = first; i < world->player_count; i++)
		RUN_UNTIL(world, world->players[i]->next_frame, SECONDS(5));
	return match;
}

struct fleet *scenario_fleet(struct world *world, const struct room_settings *settings,
			     unsigned players)
{
	struct fleet *fleet =
		fleet_start(scenario_match(world, settings, players, &REFERENCE_BEHAVIOUR), 3);
	world_run(world, SECONDS(2));
	return fleet;
}

struct player *scenario_late_joiner(struct match *match, const char *name, enum role role,
				    const struct behaviour *behaviour)
{
	uint16_t seat = match_add_seat(match, name, role, NO_SEAT);
	assert_int_not_equal(seat, NO_SEAT);
	return player_add(match, seat, behaviour, &CLEAN_LINK);
}

void scenario_finish(struct match *match)
{
	struct world *world = match->world;
	for (unsigned i = 0; i < world->player_count; i++)
		player_stop_inputs(world->players[i]);
	world_run(world, SECONDS(3));
	assert_int_equal(match_command(match, IPC_CLOSE, 0), ENGINE_OK);
	RUN_UNTIL(world, match->closed, SECONDS(60));
	world_run(world, MS(200));
}

static void note_delay(struct player *player, tickrelay_frame frame)
{
	uint64_t *longest_us = player->observations;
	*longest_us = max(*longest_us, player->match->world->now_us -
					       player->match->frames[frame.number].sealed_us);
}

void scenario_watch_delay(struct player *player, uint64_t *longest_us)
{
	*longest_us = 0;
	player->observe = note_delay;
	player->observations = longest_us;
}
