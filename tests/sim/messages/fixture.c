#include "tests/sim/messages/fixture.h"

struct match *parlour_open(struct world *world, const struct room_settings *settings,
			   unsigned players)
{
	struct match *match = stage_match(world, settings, players, &REFERENCE_BEHAVIOUR);
	register_reset();
	for (unsigned i = 0; i < players; i++)
		register_watch(world->players[i]);
	world_run(world, SECONDS(1));
	return match;
}

struct player *parlour_add(struct match *match, const char *name, enum role role)
{
	struct player *player = stage_latecomer(match, name, role, &IDLE_BEHAVIOUR);
	register_watch(player);
	RUN_UNTIL(match->world, player_info(player).state == TICKRELAY_LIVE, SECONDS(5));
	return player;
}

struct post *parlour_send(struct player *player, tickrelay_channel channel, uint8_t kind,
			  size_t size)
{
	tickrelay_message message = {
		.channel = channel, .kind = kind, .at_once = true, .data.size = size};
	assert_int_equal(register_send(player, message), TICKRELAY_OK);
	return register_last();
}
