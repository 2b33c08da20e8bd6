/* How long a room waits for its first player, and then for the others. */
#include "rooms/room/room.h"
#include "tests/sim/scenario.h"

static struct match *create(struct world *world, unsigned players)
{
	struct room_settings settings = room_settings_default();
	return match_create(world, &settings, players, 0);
}

static void join(struct match *match, uint16_t seat)
{
	struct player *player = player_add(match, seat, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(match->world, player_info(player).epoch, SECONDS(1));
}

static void assert_starts_within(struct match *match, uint64_t min_us, uint64_t max_us)
{
	world_run(match->world, min_us);
	assert_null(match_find_event(match, EVENT_STARTED, 0));
	RUN_UNTIL(match->world, match_find_event(match, EVENT_STARTED, 0), max_us - min_us);
}

static void the_start_s_timeout_counts_from_the_first_join(void **state)
{
	struct world *world = *state;
	struct match *match = create(world, 3);
	scenario_late_joiner(match, "fan", ROLE_SPECTATOR, &IDLE_BEHAVIOUR);
	world_run(world, SECONDS(200));
	join(match, 0);
	world_run(world, SECONDS(20));
	join(match, 1);
	assert_starts_within(match, SECONDS(9), SECONDS(10));
}

static void an_empty_room_lives_as_long_as_its_newest_ticket(void **state)
{
	struct world *world = *state;
	struct match *match = create(world, 2);
	world_run(world, SECONDS(100));
	assert_int_equal(match_add_seat(match, "p1", ROLE_PLAYER, NO_SEAT), 1);
	world_run(world, SECONDS(299));
	assert_false(match->closed);
	RUN_UNTIL(world, match->closed, SECONDS(2));
	assert_int_equal(match->description.reason, REASON_NOBODY_JOINED);
}

static void a_player_who_gives_up_waiting_voids_no_other_ticket(void **state)
{
	struct world *world = *state;
	struct match *match = create(world, 2);
	join(match, 0);
	player_leave(world->players[0]);
	world_run(world, SECONDS(290));
	join(match, 1);
	RUN_UNTIL(world, match->frames_sealed, SECONDS(1));
}

static void a_new_room_whose_only_ticket_is_voided_can_be_given_another(void **state)
{
	struct world *world = *state;
	struct match *match = create(world, 1);
	assert_int_equal(match_command(match, IPC_KICK, 0), ENGINE_OK);
	world_run(world, SECONDS(20));
	scenario_late_joiner(match, "sub", ROLE_PLAYER, &REFERENCE_BEHAVIOUR);
	RUN_UNTIL(world, match->frames_sealed, SECONDS(1));
}

static void drains_neither_begin_nor_restart_the_start_s_timeout(void **state)
{
	struct world *world = *state;
	struct match *match = create(world, 2);
	struct fleet *fleet = fleet_start(match, 3);
	world_run(world, SECONDS(10));
	fleet_drain(fleet, &world->nodes[1]);
	world_run(world, SECONDS(100));
	join(match, 0);
	world_run(world, SECONDS(20));
	fleet_drain(fleet, &world->nodes[2]);
	assert_starts_within(match, SECONDS(9), SECONDS(11));
	assert_int_equal(match_room(match)->run.epoch, 3);
}

static void a_crash_gives_back_only_seconds_of_the_start_s_timeout(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.time_limit_s = 100;
	struct match *match = match_create(world, &settings, 2, 0);
	fleet_start(match, 3);
	join(match, 0);
	world_run(world, SECONDS(22));
	node_crash(match->owner);
	assert_starts_within(match, SECONDS(7), SECONDS(15));

	/* A checkpoint from before the start says nothing of the time limit. */
	world_run(world, SECONDS(1));
	node_crash(match->owner);
	world_run(world, SECONDS(95));
	assert_int_equal(match_room(match)->state, ROOM_RUNNING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(the_start_s_timeout_counts_from_the_first_join),
		SCENARIO(an_empty_room_lives_as_long_as_its_newest_ticket),
		SCENARIO(a_player_who_gives_up_waiting_voids_no_other_ticket),
		SCENARIO(a_new_room_whose_only_ticket_is_voided_can_be_given_another),
		SCENARIO(drains_neither_begin_nor_restart_the_start_s_timeout),
		SCENARIO(a_crash_gives_back_only_seconds_of_the_start_s_timeout),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
