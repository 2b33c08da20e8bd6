/* What control is told of a frame that is held for a player's input. */
#include "tests/sim/scenario.h"

/* The second of its two players sends no input. */
static struct match *start_with_mute_player(struct world *world, uint32_t wait_ms)
{
	struct room_settings settings = room_settings_default();
	settings.wait_ms = wait_ms;
	struct match *match = match_create(world, &settings, 2, 0);
	player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	player_add(match, 1, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	return match;
}

static unsigned count_events(const struct match *match)
{
	unsigned count = 0;
	while (match_find_event(match, EVENT_HELD, count))
		count++;
	return count;
}

static void a_long_hold_is_told_once_even_if_control_was_away_at_first(void **state)
{
	struct world *world = *state;
	struct match *match = start_with_mute_player(world, 600000);
	world->control_away = true;
	world_run(world, SECONDS(5));
	control_return(world);
	world_run(world, SECONDS(60));
	assert_int_equal(count_events(match), 1);
	const struct room_event *event = match_find_event(match, EVENT_HELD, 0);
	assert_int_equal(event->message.seat_count, 1);
	assert_int_equal(event->seats[0], 1);

	match_command(match, IPC_DESCRIBE, 0);
	assert_true(match->description.holding && match->seats[1].awaited);
	assert_false(match->seats[0].awaited);
	assert_in_range(match->description.held_ms, 64000, 65000);
}

static void a_player_who_holds_every_frame_causes_few_events(void **state)
{
	struct world *world = *state;
	struct match *match = start_with_mute_player(world, 1500);
	world_run(world, SECONDS(60));
	assert_in_range(count_events(match), 5, 6);
}

static void short_holds_cause_none(void **state)
{
	struct world *world = *state;
	struct match *match = start_with_mute_player(world, 500);
	world_run(world, SECONDS(60));
	assert_int_equal(count_events(match), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_long_hold_is_told_once_even_if_control_was_away_at_first),
		SCENARIO(a_player_who_holds_every_frame_causes_few_events),
		SCENARIO(short_holds_cause_none),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
