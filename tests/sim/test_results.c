/* From whom a result is due, and how results reach control. */
#include <stdio.h>

#include "rooms/room/results.h"
#include "tests/sim/scenario.h"

static struct match *start_match(struct world *world, unsigned players)
{
	struct room_settings settings = room_settings_default();
	return scenario_match(world, &settings, players, &REFERENCE_BEHAVIOUR);
}

static struct fleet *start_with_standby(struct world *world, unsigned players)
{
	struct room_settings settings = room_settings_default();
	return scenario_fleet(world, &settings, players);
}

static void report(struct player *player, const char *result)
{
	assert_int_equal(tickrelay_report_result(player->client, result, strlen(result)),
			 TICKRELAY_OK);
	world_run(player->match->world, MS(300));
}

static void quit(struct player *player)
{
	player_leave(player);
	RUN_UNTIL(player->match->world, player->closed, SECONDS(5));
}

static void drain(struct fleet *fleet, unsigned node)
{
	fleet_drain(fleet, &fleet->world->nodes[node]);
	world_run(fleet->world, SECONDS(2));
	assert_ptr_equal(fleet->match->owner, &fleet->world->nodes[node]);
}

static void crash(struct fleet *fleet)
{
	node_crash(fleet->match->owner);
	RUN_UNTIL(fleet->world, fleet_is_steady(fleet), SECONDS(5));
	world_run(fleet->world, SECONDS(1));
}

/* `expected` has a 'd' for each seat from which a result is due, and a '-' for each other. */
static void assert_due(const struct match *match, const char *expected)
{
	char due[16] = "";
	for (size_t seat = 0; expected[seat]; seat++)
		due[seat] = match->seats[seat].result_is_due ? 'd' : '-';
	assert_string_equal(due, expected);
}

/* The results that control was told, each followed by a space. */
static void assert_published(const struct match *match, const char *expected)
{
	char all[1024] = "";
	const struct room_event *event;
	for (unsigned i = 0; (event = match_find_event(match, EVENT_RESULT, i)); i++)
		snprintf(all + strlen(all), sizeof all - strlen(all), "%.16s ", event->text);
	assert_string_equal(all, expected);
}

static void a_result_is_due_from_those_who_hold_a_seat_at_end(void **state)
{
	struct world *world = *state;
	struct match *match = start_match(world, 4);
	match_add_seat(match, "never comes", ROLE_PLAYER, NO_SEAT);
	struct player *fan = scenario_late_joiner(match, "fan", ROLE_SPECTATOR, &IDLE_BEHAVIOUR);
	quit(world->players[1]);
	world->players[2]->asleep_until_us = NEVER;
	RUN_UNTIL(world, match_find_event(match, EVENT_AWAY, 0), SECONDS(10));
	match_command(match, IPC_CLOSE, 0);
	world->players[3]->ignores_events = true;
	player_leave(world->players[3]);
	RUN_UNTIL(world, match->closed, SECONDS(15));
	assert_due(match, "d-dd-");
	assert_false(match->seats[3].has_result || match->seats[fan->seat].result_is_due);
}

static void leaving_after_the_first_result_excuses_nobody_even_across_moves(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_with_standby(world, 4);
	quit(world->players[0]);
	report(world->players[1], "red");
	quit(world->players[1]);
	quit(world->players[2]);
	drain(fleet, 1);
	crash(fleet);
	quit(world->players[3]);
	RUN_UNTIL(world, fleet->match->closed, SECONDS(5));
	assert_due(fleet->match, "-ddd");
	assert_string_equal(fleet->match->results[1], "red");
}

static void a_result_is_due_from_every_authority_that_was_not_evicted(void **state)
{
	struct world *world = *state;
	struct match *match = start_match(world, 1);
	struct player *quits =
		scenario_late_joiner(match, "quits", ROLE_AUTHORITY, &IDLE_BEHAVIOUR);
	match_add_seat(match, "never comes", ROLE_AUTHORITY, NO_SEAT);
	match_command(match, IPC_KICK, match_add_seat(match, "out", ROLE_AUTHORITY, NO_SEAT));
	match_add_seat(match, "heir", ROLE_AUTHORITY,
		       match_add_seat(match, "replaced", ROLE_AUTHORITY, NO_SEAT));
	world_run(world, SECONDS(1));
	quit(quits);
	match_command(match, IPC_DESCRIBE, 0);
	assert_due(match, "ddd-d");

	assert_int_equal(match_add_seat(match, "late", ROLE_PLAYER, NO_SEAT), quits->seat);
	struct former_holders former = results_former_holders(match_room(match));
	assert_int_equal(former.count, 1);
	assert_string_equal(former.entries[0].name, "quits");
}

static void a_reused_seat_s_result_and_debt_stay_with_the_room(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_with_standby(world, 4);
	struct match *match = fleet->match;
	match_add_seat(match, "early sub", ROLE_PLAYER, 0);
	report(world->players[1], "blue");
	match_add_seat(match, "sub 1", ROLE_PLAYER, 1);
	match_add_seat(match, "sub 2", ROLE_PLAYER, 2);
	drain(fleet, 1);
	assert_published(match, "blue ");
	crash(fleet);
	scenario_finish(match);

	struct former_holders former = results_former_holders(match_room(match));
	assert_int_equal(match->description.former_count, 2);
	assert_string_equal(former.entries[0].name, "p1");
	assert_string_equal((const char *)former.entries[0].result, "blue");
	assert_string_equal(former.entries[1].name, "p2");
	assert_int_equal(former.entries[1].revision, 0);
	assert_false(match->seats[1].has_result);
	assert_due(match, "---d");
}

static void former_holders_beyond_the_limit_are_counted_and_their_memory_comes_back(void **state)
{
	struct world *world = *state;
	uint64_t scratch_kb = world->counters.scratch_kb_free;
	struct match *match = start_match(world, 2);
	struct player *holder = world->players[1];
	for (unsigned i = 0; i < FORMER_HOLDERS_MAX + 2; i++) {
		char name[16];
		snprintf(name, sizeof name, "sub %u", i);
		report(holder, "red");
		holder = player_add(match, match_add_seat(match, name, ROLE_PLAYER, 1),
				    &IDLE_BEHAVIOUR, &CLEAN_LINK);
		RUN_UNTIL(world, holder->next_frame, SECONDS(5));
	}
	assert_non_null(match_find_event(match, EVENT_RESULT, FORMER_HOLDERS_MAX + 1));
	scenario_finish(match);
	assert_int_equal(match->description.former_count, FORMER_HOLDERS_MAX);
	assert_int_equal(match->description.former_omitted, 2);
	match_command(match, IPC_RELEASE, 0);
	assert_int_equal(world->counters.scratch_kb_free, scratch_kb);
}

static void a_player_who_keeps_reporting_has_only_the_first_and_the_last_published(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_with_standby(world, 2);
	struct player *player = world->players[0];
	for (unsigned i = 0; i < 40; i++) {
		char result[16];
		snprintf(result, sizeof result, "%u", i / 2);
		report(player, result);
		if (i == 20)
			drain(fleet, 1);
	}
	assert_published(fleet->match, "0 1 2 3 ");
	quit(player);
	assert_published(fleet->match, "0 1 2 3 19 ");
}

static void a_result_waits_for_a_control_that_is_behind_and_is_repeated_to_a_new_one(void **state)
{
	struct world *world = *state;
	struct match *match = start_match(world, 2);
	world->control_away = true;
	report(world->players[0], "red");
	world_run(world, SECONDS(3));
	world->control_away = false;
	world_run(world, SECONDS(1));
	assert_published(match, "red ");

	struct writer sync = control_begin(IPC_SYNC);
	control_send(match->owner, &sync);
	world_run(world, SECONDS(3));
	assert_published(match, "red red ");
}

static void a_drain_repeats_no_result_and_a_crash_repeats_it_as_the_same_event(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_with_standby(world, 2);
	report(world->players[1], "blue");
	report(world->players[1], "red");
	drain(fleet, 1);
	assert_published(fleet->match, "blue red ");
	crash(fleet);
	assert_published(fleet->match, "blue red red ");
	const struct ipc_event *first = &match_find_event(fleet->match, EVENT_RESULT, 1)->message;
	const struct ipc_event *again = &match_find_event(fleet->match, EVENT_RESULT, 2)->message;
	assert_true(first->generation == again->generation && first->revision == again->revision);
}

static void the_result_of_a_player_who_has_gone_survives_a_crash(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_with_standby(world, 2);
	report(world->players[1], "blue");
	world->players[1]->asleep_until_us = NEVER;
	crash(fleet);
	scenario_finish(fleet->match);
	assert_string_equal(fleet->match->results[1], "blue");
}

static void a_result_reported_after_the_end_survives_a_crash(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_with_standby(world, 3);
	struct match *match = fleet->match;
	assert_int_equal(match_command(match, IPC_CLOSE, 0), ENGINE_OK);
	world_run(world, MS(200));
	for (unsigned i = 0; i < 3; i++)
		report(world->players[i], "red");
	quit(world->players[0]);
	assert_false(match->closed);
	node_crash(match->owner);
	RUN_UNTIL(world, match->closed, SECONDS(30));
	assert_int_equal(match->description.reason, REASON_CLOSED);
	for (unsigned i = 0; i < 3; i++)
		assert_string_equal(match->results[i], "red");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_result_is_due_from_those_who_hold_a_seat_at_end),
		SCENARIO(leaving_after_the_first_result_excuses_nobody_even_across_moves),
		SCENARIO(a_result_is_due_from_every_authority_that_was_not_evicted),
		SCENARIO(a_reused_seat_s_result_and_debt_stay_with_the_room),
		SCENARIO(former_holders_beyond_the_limit_are_counted_and_their_memory_comes_back),
		SCENARIO(a_player_who_keeps_reporting_has_only_the_first_and_the_last_published),
		SCENARIO(a_result_waits_for_a_control_that_is_behind_and_is_repeated_to_a_new_one),
		SCENARIO(a_drain_repeats_no_result_and_a_crash_repeats_it_as_the_same_event),
		SCENARIO(the_result_of_a_player_who_has_gone_survives_a_crash),
		SCENARIO(a_result_reported_after_the_end_survives_a_crash),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
