/* Redis loses all that it had while a room's owner is dead, so only players know of the room. */
#include "rooms/room/room.h"
#include "tests/sim/scenario.h"

static void flush(struct fleet *fleet)
{
	fleet->redis.data = (struct redis_data){0};
}

static void expect_refusal(struct world *world, struct player *player)
{
	player->asleep_until_us = 0;
	RUN_UNTIL(world, player->closed, SECONDS(15));
	assert_int_equal(player->reason, TICKRELAY_REASON_NO_SUCH_ROOM);
	assert_int_equal(world->counters.adoptions, 0);
}

static void a_room_that_has_logged_nothing_for_long_is_taken_over(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	player_stop_inputs(world->players[0]);
	player_stop_inputs(world->players[1]);
	match_command(fleet->match, IPC_PAUSE, 0);
	world_run(world, SECONDS(400));
	node_crash(fleet->match->owner);
	flush(fleet);
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, SECONDS(6));
}

/* Player 0 sleeps through the end, and its node is then stopped. */
static struct fleet *end_unseen(struct world *world)
{
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	world->players[0]->asleep_until_us = world->players[0]->cut_until_us[0] = NEVER;
	match_command(fleet->match, IPC_CLOSE, 0);
	RUN_UNTIL(world, fleet->redis.data.has_closed_event, SECONDS(30));
	return fleet;
}

static void a_match_whose_end_was_put_back_does_not_come_back(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = end_unseen(world);
	flush(fleet);
	world_run(world, SECONDS(1));
	node_crash(fleet->match->owner);
	expect_refusal(world, world->players[0]);
}

static void nor_does_one_whose_end_is_too_old_to_be_remembered(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = end_unseen(world);
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, redis_locate(&fleet->redis) == OWNER_NONE, SECONDS(400));
	expect_refusal(world, world->players[0]);
}

static void an_owner_that_only_lacks_redis_is_not_replaced(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	fleet->agents[0].redis_cut_until_us = world->players[0]->cut_until_us[0] = NEVER;
	flush(fleet);
	world_run(world, SECONDS(20));
	assert_non_null(fleet->agents[fleet->standby->index].query.forgotten.owner.node);
	assert_int_equal(world->counters.adoptions, 0);
	assert_false(world->players[0]->closed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_room_that_has_logged_nothing_for_long_is_taken_over),
		SCENARIO(a_match_whose_end_was_put_back_does_not_come_back),
		SCENARIO(nor_does_one_whose_end_is_too_old_to_be_remembered),
		SCENARIO(an_owner_that_only_lacks_redis_is_not_replaced),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
