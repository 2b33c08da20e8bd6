/* A room's life: the start barrier, seats, the clock, and the end. */
#include "tests/sim/scenario.h"

struct opening {
	uint8_t seed[SEED_BYTES];
	size_t room_metadata, seat_metadata;
	unsigned seats, joined;
};

static void read_opening(struct player *player, tickrelay_frame frame)
{
	struct opening *opening = player->observations;
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (frame.number == 0 && tickrelay_next_entry(&frame, &entry)) {
		if (entry.type == TICKRELAY_ENTRY_START) {
			memcpy(opening->seed, entry.seed.data, SEED_BYTES);
			opening->room_metadata = entry.data.size;
		} else if (entry.type == TICKRELAY_ENTRY_SEAT) {
			assert_int_equal(entry.seat, opening->seats++);
			assert_int_equal(entry.data.data[0], entry.seat);
			opening->seat_metadata += entry.data.size;
		}
		opening->joined += entry.type == TICKRELAY_ENTRY_JOINED;
	}
}

static void the_largest_room_starts_with_its_seed_seats_and_metadata(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, PLAYERS_MAX, METADATA_BYTES_MAX);
	struct opening opening = {0};
	for (unsigned seat = 0; seat < PLAYERS_MAX - 1; seat++)
		player_add(match, (uint16_t)seat, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	world_run(world, SECONDS(2));
	assert_int_equal(match->frames_sealed, 0);

	struct player *last = player_add(match, PLAYERS_MAX - 1, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	last->observe = read_opening;
	last->observations = &opening;
	RUN_UNTIL(world, last->next_frame > 15, SECONDS(3));
	assert_int_equal(opening.seats, PLAYERS_MAX);
	assert_int_equal(opening.joined, PLAYERS_MAX);
	assert_int_equal(opening.room_metadata, METADATA_BYTES_MAX);
	assert_int_equal(opening.seat_metadata, PLAYERS_MAX * METADATA_BYTES_MAX);
	assert_memory_not_equal(opening.seed, (uint8_t[SEED_BYTES]){0}, SEED_BYTES);

	assert_int_equal(match_add_seat(match, "one more", ROLE_PLAYER, NO_SEAT), NO_SEAT);
	assert_int_equal(world->last_error, ENGINE_ROOM_FULL);
	assert_int_equal(match_add_seat(match, "referee", ROLE_AUTHORITY, NO_SEAT), PLAYERS_MAX);
}

static void the_start_does_not_wait_for_ever_and_names_who_never_came(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.start_timeout_ms = 2000;
	settings.ticket_ttl_s = 4;
	struct match *match = match_create(world, &settings, 3, 0);
	player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, match_find_event(match, EVENT_JOINED, 0), SECONDS(1));
	world_run(world, MS(1990));
	assert_int_equal(match->frames_sealed, 0);
	RUN_UNTIL(world, match->frames_sealed, MS(100));
	assert_int_equal(match_find_event(match, EVENT_STARTED, 0)->message.seat_count, 2);

	struct player *late = player_add(match, 1, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	world_run(world, SECONDS(3));
	struct player *too_late = player_add(match, 2, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, too_late->closed, SECONDS(1));
	assert_int_equal(too_late->reason, TICKRELAY_REASON_TICKET_EXPIRED);

	/* Expiry is for the first join only. */
	player_restart(late, false);
	scenario_finish(match);
	assert_true(late->saw_end);
}

static void a_room_that_nobody_joins_gives_everything_back(void **state)
{
	struct world *world = *state;
	struct core_counters before = world->counters;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 10, 0);
	assert_int_equal(world->counters.seats_free, before.seats_free - 14);
	RUN_UNTIL(world, match->closed, SECONDS(settings.ticket_ttl_s + 1));
	assert_int_equal(match->description.reason, REASON_NOBODY_JOINED);
	assert_int_equal(world->chunks_out, 0);

	match_command(match, IPC_RELEASE, 0);
	assert_int_equal(world->counters.seats_free, before.seats_free);
	assert_int_equal(world->counters.rooms_free, before.rooms_free);
	assert_int_equal(world->counters.history_kb_free, before.history_kb_free);
	assert_int_equal(engine_deadline(world->nodes[0].engine), NEVER);

	struct player *player = player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	fleet_start(match, 1);
	RUN_UNTIL(world, player->closed, SECONDS(2));
	assert_int_equal(player->reason, TICKRELAY_REASON_NO_SUCH_ROOM);
}

static void a_full_node_refuses_a_room_and_changes_nothing(void **state)
{
	struct world *world = *state;
	world->history_mb = 4;
	node_crash(&world->nodes[0]);
	node_boot(&world->nodes[0]);
	struct core_counters before = world->counters;
	struct room_settings settings = room_settings_default();
	settings.snapshot_kb = SNAPSHOT_BYTES_MAX / 1024;
	assert_null(match_create(world, &settings, 2, 0));
	assert_int_equal(world->last_error, ENGINE_NO_HISTORY_LEFT);
	settings = room_settings_default();
	settings.spare_seats = 600;
	assert_null(match_create(world, &settings, 2, 0));
	assert_int_equal(world->last_error, ENGINE_NO_SEATS_LEFT);
	settings = room_settings_default();
	assert_null(match_create(world, &settings, PLAYERS_MAX + 1, 0));
	settings.tick_hz = 0;
	assert_null(match_create(world, &settings, 2, 0));
	assert_int_equal(world->last_error, ENGINE_MALFORMED);
	assert_memory_equal(&world->counters, &before, sizeof before);
}

static void the_clock_does_not_drift_and_frame_numbers_outgrow_16_bits(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 240;
	settings.history_kb = 64;
	settings.late = LATE_DROP;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.drift_ppm = 500;
	struct match *match = scenario_match(world, &settings, 1, &behaviour);
	world_run(world, SECONDS(300));
	assert_in_range(match->frames[240 * 300].sealed_us - match->frames[0].sealed_us,
			SECONDS(300) - 200, SECONDS(300) + 200);
	assert_int_equal(world->counters.ticks_missed, 0);

	const struct player *player = world->players[0];
	assert_in_range(player_info(player).relay_frame, match->frames_sealed - 10,
			match->frames_sealed);
	scenario_finish(match);
	assert_int_equal(player->session->logged + match->entry_counts[ENTRY_INPUT_DROPPED],
			 player->session->sent);
	assert_in_range(match->entry_counts[ENTRY_INPUT_DROPPED], 0, 10);
}

static void a_kicked_or_replaced_ticket_is_dead(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 3, &REFERENCE_BEHAVIOUR);
	struct player *kicked = world->players[1], *replaced = world->players[2];
	assert_int_equal(match_command(match, IPC_KICK, 1), ENGINE_OK);
	assert_int_equal(match_add_seat(match, "sub", ROLE_PLAYER, 2), 2);
	struct player *substitute = player_add(match, 2, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, kicked->closed && replaced->closed, SECONDS(3));
	assert_int_equal(kicked->reason, TICKRELAY_REASON_KICKED);
	assert_int_equal(replaced->reason, TICKRELAY_REASON_REPLACED);

	player_restart(kicked, false);
	player_restart(replaced, false);
	RUN_UNTIL(world, kicked->closed && replaced->closed, SECONDS(1));
	assert_int_equal(kicked->reason, TICKRELAY_REASON_KICKED);
	assert_int_equal(replaced->reason, TICKRELAY_REASON_TICKET_REVOKED);
	scenario_finish(match);
	assert_int_equal(match->entry_counts[ENTRY_LEFT], 2);
	assert_int_equal(substitute->session->logged, substitute->session->sent);
}

static void the_room_waits_for_the_substitute_of_its_only_player(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	assert_int_equal(match_add_seat(match, "sub", ROLE_PLAYER, 0), 0);
	world_run(world, SECONDS(10));
	struct player *substitute = player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, substitute->next_frame > 150, SECONDS(2));
	assert_false(match->closed);
}

static void a_second_client_on_one_ticket_displaces_the_first_for_good(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	struct player *first = world->players[0];
	player_cut_off(first, SECONDS(1));
	struct player *second = player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, first->closed, SECONDS(4));
	assert_int_equal(first->reason, TICKRELAY_REASON_REPLACED);
	assert_int_equal(player_info(second).state, TICKRELAY_LIVE);
	assert_int_equal(player_info(second).reconnects, 0);
}

static void late_joiners_may_bring_more_metadata_than_the_first_players(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.spare_seats = 100;
	settings.snapshot_kb = 1;
	settings.snapshot_interval_ms = 1000;
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	match->seat_metadata_bytes = METADATA_BYTES_MAX;
	for (uint16_t seat = 1; seat < 100; seat++)
		assert_int_equal(
			match_add_seat(match, (char[]){'n', (char)seat, 0}, ROLE_PLAYER, NO_SEAT),
			seat);
	world_run(world, SECONDS(3));
	struct player *last =
		scenario_late_joiner(match, "last", ROLE_PLAYER, &REFERENCE_BEHAVIOUR);
	scenario_finish(match);
	assert_int_equal(last->snapshots_loaded, 1);
	assert_int_equal(last->state, world->players[0]->state);
	assert_true(match->log_bytes > 100 * (uint64_t)METADATA_BYTES_MAX);
}

static void the_room_ends_with_results_when_everyone_has_left(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(1));
	for (unsigned i = 0; i < 2; i++) {
		assert_int_equal(tickrelay_report_result(world->players[i]->client, "red", 3),
				 TICKRELAY_OK);
		player_leave(world->players[i]);
	}
	RUN_UNTIL(world, match->closed, SECONDS(1));
	world_run(world, MS(100));
	assert_int_equal(match->description.reason, REASON_EVERYONE_LEFT);
	for (unsigned i = 0; i < 2; i++) {
		assert_string_equal(match->results[i], "red");
		assert_int_equal(world->players[i]->reason, TICKRELAY_REASON_QUIT);
		assert_int_equal(world->players[i]->session->logged,
				 world->players[i]->session->sent);
		assert_in_range(match->seats[i].quality.rtt_us, 59000, 61000);
	}
}

static void a_time_limit_ends_the_match_and_a_late_control_still_hears(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.time_limit_s = 20;
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	world->control_away = true;
	world_run(world, SECONDS(60));
	assert_int_equal(world->players[0]->reason, TICKRELAY_REASON_TIME_LIMIT);
	assert_false(match->closed);

	control_return(world);
	world_run(world, MS(100));
	assert_true(match->closed);
	assert_int_equal(match->next_record, match->description.records);
	assert_string_equal(match->results[0], match->results[1]);
	assert_true(match->seats[0].has_result);
}

static void a_pause_stops_frames_and_loses_no_input(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	match_command(match, IPC_PAUSE, 0);
	world_run(world, MS(200));
	uint32_t frames = match->frames_sealed;
	world_run(world, SECONDS(20));
	assert_int_equal(match->frames_sealed, frames);
	match_command(match, IPC_RESUME, 0);
	scenario_finish(match);
	assert_int_equal(match->entry_counts[ENTRY_PAUSED], 1);
	assert_int_equal(match->entry_counts[ENTRY_RESUMED], 1);
	assert_int_equal(world->counters.joins, 2);
	assert_int_equal(world->players[0]->session->logged, world->players[0]->session->sent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(the_largest_room_starts_with_its_seed_seats_and_metadata),
		SCENARIO(the_start_does_not_wait_for_ever_and_names_who_never_came),
		SCENARIO(a_room_that_nobody_joins_gives_everything_back),
		SCENARIO(a_full_node_refuses_a_room_and_changes_nothing),
		SCENARIO(the_clock_does_not_drift_and_frame_numbers_outgrow_16_bits),
		SCENARIO(a_kicked_or_replaced_ticket_is_dead),
		SCENARIO(the_room_waits_for_the_substitute_of_its_only_player),
		SCENARIO(a_second_client_on_one_ticket_displaces_the_first_for_good),
		SCENARIO(late_joiners_may_bring_more_metadata_than_the_first_players),
		SCENARIO(the_room_ends_with_results_when_everyone_has_left),
		SCENARIO(a_time_limit_ends_the_match_and_a_late_control_still_hears),
		SCENARIO(a_pause_stops_frames_and_loses_no_input),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
