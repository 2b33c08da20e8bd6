/* Inputs and frames against the clock: sync, late inputs, waiting, budgets and playout. */
#include <stdio.h>

#include "rooms/room/tx.h"
#include "tests/sim/scenario.h"

enum { PERIOD_US = US_PER_S / 15 };

static void a_clean_link_carries_one_datagram_a_tick_each_way(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 10, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	world_run(world, SECONDS(1));
	uint64_t up = player->up.packets, down = player->down.packets, longest_us;
	scenario_watch_delay(player, &longest_us);
	world_run(world, SECONDS(60));
	assert_in_range(player->up.packets - up, 899, 901);
	assert_in_range(player->down.packets - down, 899, 901);
	assert_int_equal(longest_us, CLEAN_LINK.delay_us);
}

static void far_seats_on_clean_links_get_no_early_repeats(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 20, 0);
	for (uint16_t seat = 0; seat < 20; seat++)
		player_add(match, seat, &REFERENCE_BEHAVIOUR,
			   &(struct impairment){.delay_us = 100 + seat * 7000});
	world_run(world, SECONDS(20));
	assert_in_range(match->frames_sealed, 280, 300);
	assert_int_equal(world->counters.early_repeats, 0);
}

/* No loss can be counted until a later packet arrives. */
static void early_repeats_begin_within_a_first_run_of_losses(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *deaf = world->players[0], *gone = world->players[1];
	world_run(world, SECONDS(1));
	uint64_t to_deaf = deaf->down.packets, to_gone = gone->down.packets;
	deaf->down.impairment.loss = 1;
	player_cut_off(gone, SECONDS(1));
	world_run(world, 6 * (uint64_t)PERIOD_US);
	assert_in_range(deaf->down.packets - to_deaf, 6 + 3, 6 + 5);
	assert_int_equal(gone->down.packets - to_gone, 6);
}

static void early_repeats_and_closes_go_out_in_turns(void **state)
{
	enum { PLAYERS = 4, SPECTATORS = 600 };
	struct world *world = *state;
	world_enlarge(world);
	struct room_settings settings = room_settings_default();
	settings.spare_seats = SPECTATORS;
	struct match *match = scenario_match(world, &settings, PLAYERS, &REFERENCE_BEHAVIOUR);
	for (unsigned i = 0; i < SPECTATORS; i++) {
		char name[8];
		snprintf(name, sizeof name, "s%u", i);
		scenario_late_joiner(match, name, ROLE_SPECTATOR, &IDLE_BEHAVIOUR)
			->down.impairment.loss = 0.2;
	}
	world_run(world, SECONDS(2));
	uint64_t repeats = world->counters.early_repeats;
	world->largest_turn = 0;
	world_run(world, 5 * (uint64_t)PERIOD_US);
	assert_in_range(world->counters.early_repeats - repeats, 5 * (SPECTATORS - 20),
			5 * SPECTATORS);
	assert_in_range(world->largest_turn, 1, TURN_DATAGRAMS + RECEIVE_BATCH_MAX);

	/* A turn of a tick and one of closes can come together. */
	match_command(match, IPC_CLOSE, 0);
	RUN_UNTIL(world, match->closed, SECONDS(11));
	assert_in_range(world->largest_turn, 1, 2 * TURN_DATAGRAMS + RECEIVE_BATCH_MAX);
}

static void the_client_knows_the_link_and_the_next_seal(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.drift_ppm = -500;
	struct match *match = scenario_match(world, &settings, 1, &behaviour);
	struct player *player = world->players[0];
	world_run(world, SECONDS(30));
	player_pump(player);
	tickrelay_info info = player_info(player);
	uint64_t predicted_us = world->now_us + info.next_seal_us - player_clock(player);
	uint32_t frame = match->frames_sealed;
	world_run(world, PERIOD_US);
	assert_in_range(match->frames[frame].sealed_us, predicted_us - 1000, predicted_us + 1000);
	assert_in_range(info.rtt_us, 59000, 61000);
	assert_in_range(info.jitter_us, 0, 500);
	assert_int_equal(info.input_delay, 2);

	player->up.impairment =
		(struct impairment){.delay_us = 150000, .jitter_us = 20000, .loss = 0.1};
	world_run(world, SECONDS(60));
	info = player_info(player);
	assert_in_range(info.rtt_us, 180000, 200000);
	assert_in_range(info.jitter_us, 2000, 10000);
	assert_in_range((int)(info.loss_up * 100), 4, 16);
	assert_true(info.loss_down == 0);
	assert_int_equal(info.input_delay, 5);
}

/* Sent at a random moment, an input would wait half a tick more: once to leave, once to be sealed.
 */
static void sends_are_timed_to_just_make_the_seal(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.late = LATE_DROP;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	struct match *match = scenario_match(world, &settings, 40, &behaviour);
	behaviour.pump_interval_us = 16000;
	struct player *coarse = scenario_late_joiner(match, "coarse", ROLE_PLAYER, &behaviour);
	world_run(world, SECONDS(30));
	scenario_finish(match);

	uint64_t delay_us = 0, inputs = 0;
	for (unsigned i = 0; i < 40; i++) {
		delay_us += world->players[i]->session->delay_us;
		inputs += world->players[i]->session->logged;
		assert_in_range(world->players[i]->session->dropped, 0, 1);
	}
	assert_in_range(delay_us / inputs, 0, CLEAN_LINK.delay_us + PERIOD_US / 2 + MS(10));
	assert_in_range(coarse->session->dropped, 0, coarse->session->sent / 50);
}

static void send_by_input_delay(struct player *player)
{
	uint64_t now_us = player->match->world->now_us;
	uint32_t frame = player->next_frame - 1 + player_info(player).input_delay;
	struct input_head head = {(uint16_t)(player->session - player->match->world->sessions),
				  (uint16_t)(frame + 1), player->session->sent, now_us};
	player->session->sent +=
		tickrelay_send_input_at(player->client, frame, &head, sizeof head) == TICKRELAY_OK;
}

static void input_delay_is_on_time_at_any_moment_of_a_tick(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 60;
	struct match *match = match_create(world, &settings, 16, 0);
	for (uint16_t seat = 0; seat < 16; seat++)
		player_add(match, seat,
			   &(struct behaviour){.pump_interval_us = seat & 1 ? 1000 : 7000,
					       .playout_ms = seat & 2 ? 100 : 0},
			   &(struct impairment){.delay_us = 20000 + seat / 4 * 2000});
	world_run(world, SECONDS(2));
	for (unsigned i = 0; i < 16; i++)
		world->players[i]->act = send_by_input_delay;
	world_run(world, SECONDS(3));
	assert_in_range(world->counters.inputs, 20000, 30000);
	assert_int_equal(world->counters.inputs_late, 0);
}

static void run_with_a_hiccup(struct world *world, enum late_policy late)
{
	struct room_settings settings = room_settings_default();
	settings.late = late;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.input_lead = 2;
	struct match *match = scenario_match(world, &settings, 1, &behaviour);
	world_run(world, SECONDS(2));
	assert_int_equal(world->counters.inputs_late, 0);
	world->players[0]->up.down_until_us = world->now_us + SECONDS(1);
	world_run(world, SECONDS(3));
	scenario_finish(match);
	assert_in_range(world->counters.inputs_late, 11, 15);
}

static void a_late_input_joins_the_next_frame(void **state)
{
	struct world *world = *state;
	run_with_a_hiccup(world, LATE_NEXT);
	assert_int_equal(world->players[0]->session->logged, world->players[0]->session->sent);
}

static void a_late_input_is_dropped_openly(void **state)
{
	struct world *world = *state;
	run_with_a_hiccup(world, LATE_DROP);
	const struct session *session = world->players[0]->session;
	assert_int_equal(world->matches[0]->entry_counts[ENTRY_INPUT_DROPPED],
			 world->counters.inputs_late);
	assert_int_equal(session->logged + world->counters.inputs_late, session->sent);
	assert_int_equal(tickrelay_send_input_at(world->players[0]->client, 1000000, "", 0),
			 TICKRELAY_TOO_FAR_AHEAD);
}

static void a_waiting_room_names_the_laggard_and_goes_on_without_it(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.wait_ms = 1000;
	struct match *match = scenario_match(world, &settings, 3, &REFERENCE_BEHAVIOUR);
	struct player *patient = world->players[0], *laggard = world->players[2];
	world_run(world, SECONDS(1));
	player_stop_inputs(laggard);
	world_run(world, MS(400));
	uint32_t held = match->frames_sealed;
	assert_int_equal(patient->last_waited_for, 2);

	RUN_UNTIL(world, match->frames_sealed == held + 2, SECONDS(3));
	assert_in_range(match->frames[held + 1].sealed_us - match->frames[held].sealed_us,
			MS(1000) + PERIOD_US, MS(1001) + PERIOD_US);

	world_run(world, MS(300));
	laggard->behaviour.inputs_per_tick = 1;
	laggard->input_at_us = world->now_us;
	world_run(world, CLEAN_LINK.delay_us + 500);
	assert_int_equal(match->frames_sealed, held + 3);
}

static void a_flooder_is_held_to_its_budget_and_told(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.input_bytes_per_s = 8192;
	struct match *match = scenario_match(world, &settings, 3, &REFERENCE_BEHAVIOUR);
	struct player *honest = world->players[0], *flooder = world->players[1],
		      *deaf = world->players[2];
	flooder->behaviour =
		(struct behaviour){.inputs_per_tick = 50, .input_bytes = INPUT_BYTES_MAX};
	deaf->down.impairment.loss = 0.9;
	uint64_t longest_us;
	scenario_watch_delay(honest, &longest_us);
	world_run(world, SECONDS(20));
	assert_true(flooder->times_full > 0);
	assert_int_equal(tickrelay_send_input(flooder->client, world, INPUT_BYTES_MAX + 1),
			 TICKRELAY_TOO_LARGE);
	assert_int_equal(longest_us, CLEAN_LINK.delay_us);

	scenario_finish(match);
	assert_in_range(flooder->session->logged, 8 * 19, 8 * 24);
	assert_int_equal(flooder->session->logged, flooder->session->sent);
	assert_in_range(honest->session->delay_us / honest->session->logged, 0,
			CLEAN_LINK.delay_us + PERIOD_US + MS(5));
}

static void large_frames_cross_a_lossy_link(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct behaviour behaviour = {.inputs_per_tick = 2, .input_bytes = 1000};
	struct match *match = scenario_match(world, &settings, 8, &behaviour);
	for (unsigned i = 0; i < 8; i++)
		world->players[i]->up.impairment.loss = world->players[i]->down.impairment.loss =
			0.1;
	world_run(world, SECONDS(20));
	scenario_finish(match);
	for (unsigned i = 0; i < 8; i++) {
		const struct player *player = world->players[i];
		assert_true(player->saw_end);
		assert_int_equal(player->session->logged, player->session->sent);
		assert_in_range(player->longest_stall_us, 0, MS(800));
	}
}

static void note_unevenness(struct player *player, tickrelay_frame frame)
{
	uint64_t *worst_us = player->observations;
	int64_t gap_us = (int64_t)(player->match->world->now_us - player->last_frame_us);
	if (frame.number > 150)
		*worst_us = max(*worst_us, (uint64_t)__builtin_llabs(gap_us - PERIOD_US));
}

static void a_playout_buffer_evens_out_jitter(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 2, 0);
	struct impairment jittery = {.delay_us = 30000, .jitter_us = 50000};
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	uint64_t worst_us[2] = {0};
	for (uint16_t seat = 0; seat < 2; seat++) {
		behaviour.playout_ms = seat * 70;
		struct player *player = player_add(match, seat, &behaviour, &jittery);
		player->observe = note_unevenness;
		player->observations = &worst_us[seat];
	}
	world_run(world, SECONDS(40));
	assert_true(worst_us[0] > MS(40));
	assert_true(worst_us[1] < MS(15));
}

/* Holds what is on its way for `duration_us`, and keeps its order, as TCP does after a loss. */
static void hold_downlink(struct player *player, uint64_t duration_us)
{
	struct world *world = player->match->world;
	for (uint64_t end_us = world->now_us + duration_us; world->now_us < end_us;
	     world_run(world, MS(1)))
		for (struct packet *packet = player->down.first; packet; packet = packet->next)
			packet->arrival_us = max(packet->arrival_us, end_us);
}

static void a_playout_buffer_hides_late_datagrams_also_after_a_pause(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 30;
	struct match *match =
		scenario_match(world, &settings, 1, &(struct behaviour){.playout_ms = 300});
	struct player *player = world->players[0];
	for (unsigned round = 0; round < 2; round++) {
		world_run(world, SECONDS(1));
		player->longest_stall_us = 0;
		for (unsigned second = 0; second < 5; second++) {
			hold_downlink(player, MS(200));
			world_run(world, MS(800));
		}
		assert_in_range(player->longest_stall_us, 0, MS(35));
		match_command(match, IPC_PAUSE, 0);
		world_run(world, MS(400));
		match_command(match, IPC_RESUME, 0);
	}
}

static void a_game_that_stops_reading_loses_nothing(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.history_kb = 16384;
	struct behaviour behaviour = {.inputs_per_tick = 2, .input_bytes = 1000};
	struct match *match = scenario_match(world, &settings, 4, &behaviour);
	struct player *reader = world->players[0];
	reader->ignores_events = true;
	world_run(world, SECONDS(40));
	reader->ignores_events = false;
	RUN_UNTIL(world, reader->next_frame + 2 > match->frames_sealed, SECONDS(15));
	assert_int_equal(player_info(reader).reconnects, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_clean_link_carries_one_datagram_a_tick_each_way),
		SCENARIO(far_seats_on_clean_links_get_no_early_repeats),
		SCENARIO(early_repeats_begin_within_a_first_run_of_losses),
		SCENARIO(early_repeats_and_closes_go_out_in_turns),
		SCENARIO(the_client_knows_the_link_and_the_next_seal),
		SCENARIO(sends_are_timed_to_just_make_the_seal),
		SCENARIO(input_delay_is_on_time_at_any_moment_of_a_tick),
		SCENARIO(a_late_input_joins_the_next_frame),
		SCENARIO(a_late_input_is_dropped_openly),
		SCENARIO(a_waiting_room_names_the_laggard_and_goes_on_without_it),
		SCENARIO(a_flooder_is_held_to_its_budget_and_told),
		SCENARIO(large_frames_cross_a_lossy_link),
		SCENARIO(a_playout_buffer_evens_out_jitter),
		SCENARIO(a_playout_buffer_hides_late_datagrams_also_after_a_pause),
		SCENARIO(a_game_that_stops_reading_loses_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
