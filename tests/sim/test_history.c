/* Memory holds the tail of a log, and the disk holds the match. */
#include "rooms/room/engine_state.h"
#include "tests/sim/disk.h"
#include "tests/sim/scenario.h"

static const struct behaviour BULKY = {.inputs_per_tick = 1, .input_bytes = 1000};

static uint32_t borrowed_kb(const struct match *match)
{
	return match->owner->engine->history.borrowed * (LOG_PAGE_BYTES / 1024);
}

static void assert_rejoins_from_the_start(struct player *player, uint64_t within_us)
{
	struct world *world = player->match->world;
	match_write_ticket(player->match, player->seat, player->ticket);
	player_restart(player, false);
	RUN_UNTIL(world, player_info(player).state == TICKRELAY_LIVE, within_us);
	scenario_finish(player->match);
	assert_true(player->saw_end && !player->snapshots_loaded);
	assert_int_equal(player->state, world->players[0]->state);
	assert_int_equal(borrowed_kb(player->match), 0);
}

static void a_default_room_takes_64_kb_at_any_age(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	uint64_t free_kb = world->counters.history_kb_free;
	struct match *match = scenario_match(world, &settings, 10, &REFERENCE_BEHAVIOUR);
	for (unsigned second = 0; second < 120; second++) {
		world_run(world, SECONDS(1));
		assert_in_range(free_kb - world->counters.history_kb_free, 1, 64);
	}
	assert_true(match_room(match)->log.oldest_record > 0);
}

static void a_seat_that_the_disk_can_serve_is_never_too_slow(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct room *room = match_room(match);
	struct seat *seat = &room->seats[1];
	seat->flags |= SEAT_BEHIND;
	seat_detail(room, seat)->failed_catch_ups = 1;
	seat_abandon_catch_up(room, seat);
	scenario_finish(match);
	assert_true(world->players[1]->saw_end);
	assert_int_equal(world->players[1]->state, world->players[0]->state);
}

static void two_hours_at_60_hz_are_rejoined_from_frame_0(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 60;
	settings.replay = false;
	world->grain_us = MS(4);
	struct behaviour behaviour = {.inputs_per_tick = 1, .input_bytes = 16};
	struct match *match = scenario_match(world, &settings, 1, &behaviour);
	world_run(world, SECONDS(2 * 3600));
	world->grain_us = 1;
	assert_true(match->log_bytes > 3 * 1024 * (uint64_t)settings.history_kb);
	struct player *late = scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour);
	RUN_UNTIL(world, player_info(late).state == TICKRELAY_LIVE, SECONDS(15));
	scenario_finish(match);
	assert_int_equal(late->state, world->players[0]->state);
}

static void history_from_the_disk_crosses_a_lossy_link_and_changes_of_key(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.history_kb = 32;
	struct match *match = scenario_match(world, &settings, 5, &BULKY);
	for (uint16_t seat = 2; seat < 5; seat++) {
		world_run(world, SECONDS(10));
		match_command(match, IPC_KICK, seat);
	}
	world_run(world, SECONDS(10));
	struct player *player = world->players[1];
	player->up.impairment.loss = player->down.impairment.loss = 0.15;
	assert_rejoins_from_the_start(player, SECONDS(10));
}

static void an_app_resumes_from_a_frame_on_the_disk_unless_its_log_is_another(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 3, &BULKY);
	world_run(world, SECONDS(5));
	struct player *honest = world->players[1], *forked = world->players[2];
	struct player saved = *honest;
	world_run(world, SECONDS(20));
	assert_true(saved.next_frame < room_oldest_frame(match_room(match)));
	for (unsigned i = 1; i < 3; i++) {
		world->players[i]->next_frame = saved.next_frame;
		world->players[i]->state = saved.state;
		world->players[i]->fingerprint = saved.fingerprint + i - 1;
		player_restart(world->players[i], true);
	}
	scenario_finish(match);
	assert_true(honest->times_forked == 0 && forked->times_forked == 1);
	assert_int_equal(honest->state, world->players[0]->state);
	assert_int_equal(forked->state, world->players[0]->state);
}

static void memory_keeps_what_control_has_not_stored_and_gives_it_back(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &BULKY);
	world_run(world, SECONDS(10));
	world->control_away = true;
	world_run(world, SECONDS(60));
	assert_true(borrowed_kb(match) > 1500);
	control_return(world);
	world_run(world, SECONDS(3));
	assert_int_equal(borrowed_kb(match), 0);
	assert_rejoins_from_the_start(world->players[1], SECONDS(5));
}

static void a_seat_that_was_away_returns_without_control(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 2, &BULKY);
	struct player *player = world->players[1];
	player_cut_off(player, SECONDS(30));
	world_run(world, SECONDS(29));
	world->control_away = true;
	RUN_UNTIL(world, player->next_frame >= world->players[0]->next_frame, SECONDS(6));
}

static void logs_that_wait_for_a_full_disk_leave_space_for_new_rooms(void **state)
{
	struct world *world = *state;
	world->history_mb = 1;
	world->disk_is_full = true;
	node_crash(&world->nodes[0]);
	node_boot(&world->nodes[0]);
	struct room_settings settings = room_settings_default();
	for (unsigned room = 0; room < WORLD_ROOMS_MAX; room++) {
		scenario_match(world, &settings, 2, &BULKY);
		world_run(world, SECONDS(40));
		assert_in_range(borrowed_kb(world->matches[0]), 512, 768);
	}
	for (unsigned i = 0; i < world->player_count; i++)
		assert_in_range(world->players[i]->longest_stall_us, 0, MS(100));
}

static void a_drain_takes_the_history_from_the_disk_and_not_from_players(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.history_kb = 32;
	struct fleet *fleet = fleet_start(scenario_match(world, &settings, 4, &BULKY), 3);
	world_run(world, SECONDS(60)); /* more than clients keep */
	for (unsigned drain = 1; drain <= 2; drain++) {
		fleet_drain(fleet, &world->nodes[drain]);
		for (unsigned step = 0; step < 200; step++) {
			world_run(world, MS(10));
			assert_false(match_room(fleet->match)->backfill.active);
		}
	}
	assert_rejoins_from_the_start(world->players[1], SECONDS(10));
	assert_true(fleet_read_replay(fleet));
}

static void note_least_delay(struct player *player, tickrelay_frame frame)
{
	uint64_t *min_us = player->observations;
	*min_us = min(*min_us,
		      player->match->world->now_us - player->match->frames[frame.number].sealed_us);
}

static void a_spectator_is_kept_behind_by_a_delay_that_is_longer_than_memory(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.history_kb = 32;
	settings.spectator_delay_ms = 10000;
	struct match *match = scenario_match(world, &settings, 2, &BULKY);
	world_run(world, SECONDS(20));
	struct player *fan = scenario_late_joiner(match, "fan", ROLE_SPECTATOR, &IDLE_BEHAVIOUR);
	uint64_t min_us = NEVER;
	fan->observe = note_least_delay;
	fan->observations = &min_us;
	world_run(world, SECONDS(20));
	assert_in_range(world->players[0]->next_frame - fan->next_frame, 150, 155);
	scenario_finish(match);
	assert_true(min_us >= SECONDS(10) && fan->saw_end);
	assert_int_equal(fan->state, world->players[0]->state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_default_room_takes_64_kb_at_any_age),
		SCENARIO(a_seat_that_the_disk_can_serve_is_never_too_slow),
		SCENARIO(two_hours_at_60_hz_are_rejoined_from_frame_0),
		SCENARIO(history_from_the_disk_crosses_a_lossy_link_and_changes_of_key),
		SCENARIO(an_app_resumes_from_a_frame_on_the_disk_unless_its_log_is_another),
		SCENARIO(memory_keeps_what_control_has_not_stored_and_gives_it_back),
		SCENARIO(a_seat_that_was_away_returns_without_control),
		SCENARIO(logs_that_wait_for_a_full_disk_leave_space_for_new_rooms),
		SCENARIO(a_drain_takes_the_history_from_the_disk_and_not_from_players),
		SCENARIO(a_spectator_is_kept_behind_by_a_delay_that_is_longer_than_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
