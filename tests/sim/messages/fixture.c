#include "tests/sim/messages/fixture.h"

struct match *fixture_open(struct world *world, const struct room_settings *settings,
			   unsigned players)
{
	struct match *match = scenario_match(world, settings, players, &REFERENCE_BEHAVIOUR);
	oracle_reset();
	for (unsigned i = 0; i < players; i++)
		oracle_watch(world->players[i]);
	world_run(world, SECONDS(1));
	return match;
}

struct player *fixture_add(struct match *match, const char *name, enum role role)
{
	struct player *player = scenario_late_joiner(match, name, role, &IDLE_BEHAVIOUR);
	oracle_watch(player);
	RUN_UNTIL(match->world, player_info(player).state == TICKRELAY_LIVE, SECONDS(5));
	return player;
}

struct sent_message *fixture_send(struct player *player, tickrelay_channel channel, uint8_t kind,
				  size_t size)
{
	tickrelay_message message = {
		.channel = channel, .kind = kind, .at_once = true, .data.size = size};
	assert_int_equal(oracle_send(player, message), TICKRELAY_OK);
	return oracle_last();
}
