/* The frame clock, for games that pump once a drawn frame and whose clocks drift. */
#include "tests/sim/scenario.h"
#include "tests/sim/session_game.h"

enum { TICK_HZ = 60, PERIOD_US = 16667 };

static const int DRIFTS_PPM[] = {-1000, -100, 0, 500};

static struct match *create(struct world *world, unsigned players)
{
	struct room_settings settings = room_settings_default();
	settings.tick_hz = TICK_HZ;
	return match_create(world, &settings, players, 0);
}

/* A game that steps once in each turn of its loop, and paces that by the clock's advice. */
struct paced_game {
	uint32_t frame; /* 0 until the clock runs */
	double last_reading, worst_error_us;
	unsigned ticks, slips;
};

static void tick(struct player *player)
{
	struct paced_game *game = player->game;
	struct world *world = player->match->world;
	tickrelay_clock clock = TICKRELAY_INIT(tickrelay_clock);
	tickrelay_read_clock(player->client, player_clock(player), &clock);
	if (player->match->frames_sealed < TICK_HZ)
		return;
	assert_true(clock.running);
	game->frame = game->frame ? game->frame + 1 : (uint32_t)clock.input_frame;
	game->slips += (uint32_t)clock.input_frame != game->frame;
	game->ticks++;
	player->behaviour.pump_interval_us =
		(uint32_t)(PERIOD_US / tickrelay_clock_speed(&clock, game->frame + 0.5));

	uint32_t newest = player->match->frames_sealed - 1;
	double true_us = (double)(world->now_us - player->match->frames[newest].sealed_us);
	double error_us = __builtin_fabs((clock.frame - newest) * PERIOD_US - true_us);
	game->worst_error_us = error_us > game->worst_error_us ? error_us : game->worst_error_us;
	assert_true(clock.frame > game->last_reading);
	game->last_reading = clock.frame;
}

static void a_game_that_takes_its_advice_never_skips_or_repeats_a_frame(void **state)
{
	struct world *world = *state;
	struct paced_game games[4] = {0};
	struct match *match = create(world, 4);
	for (uint16_t seat = 0; seat < 4; seat++) {
		struct behaviour behaviour = {.pump_interval_us = PERIOD_US,
					      .drift_ppm = DRIFTS_PPM[seat],
					      .stamps_arrivals = true};
		struct player *player =
			player_add(match, seat, &behaviour,
				   &(struct impairment){5000 + 11000 * seat, .jitter_us = 1000});
		player->game = &games[seat];
		player->act = tick;
	}
	world_run(world, SECONDS(120));
	for (unsigned seat = 0; seat < 4; seat++) {
		assert_true(games[seat].ticks > 118 * TICK_HZ && games[seat].worst_error_us < 1500);
		assert_int_equal(games[seat].slips, 0);
		assert_in_range(player_info(world->players[seat]).rtt_us, 10000 + 22000 * seat,
				12000 + 22000 * seat);
	}
}

/* Without stamps the round trip is too long by the wait for a pump, which must make no input late.
 */
static void a_session_gives_each_frame_its_one_input_in_time(void **state)
{
	struct world *world = *state;
	struct match *match = create(world, 8);
	match->has_sessions = true;
	for (uint16_t seat = 0; seat < 8; seat++) {
		struct behaviour behaviour = {.inputs_per_tick = 1,
					      .pump_interval_us =
						      seat == 7 ? 2 * PERIOD_US : PERIOD_US,
					      .drift_ppm = DRIFTS_PPM[seat % 4],
					      .stamps_arrivals = seat < 4,
					      .max_prediction = 12};
		player_add(match, seat, &behaviour, &(struct impairment){20000, .jitter_us = 1000});
	}
	world_run(world, SECONDS(2));
	uint64_t late_at_first = world->counters.inputs_late;
	world_run(world, SECONDS(60));
	assert_int_equal(world->counters.inputs_late, late_at_first);
	for (unsigned seat = 0; seat < 8; seat++) {
		const struct session_game *game = world->players[seat]->session_game;
		assert_true(game->inputs > 60 * TICK_HZ);
		assert_int_equal(game->input_frames_skipped, 0);
	}
}

static bool is_running(struct player *player)
{
	tickrelay_clock clock = TICKRELAY_INIT(tickrelay_clock);
	tickrelay_read_clock(player->client, player_clock(player), &clock);
	return clock.running;
}

static void it_stands_in_a_pause_and_in_silence(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 1, &IDLE_BEHAVIOUR);
	struct player *player = world->players[0];
	RUN_UNTIL(world, is_running(player), MS(300));
	match_command(match, IPC_PAUSE, 0);
	RUN_UNTIL(world, !is_running(player), MS(300));
	match_command(match, IPC_RESUME, 0);
	RUN_UNTIL(world, is_running(player), MS(300));
	player_cut_off(player, SECONDS(1));
	RUN_UNTIL(world, !is_running(player), MS(400));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_game_that_takes_its_advice_never_skips_or_repeats_a_frame),
		SCENARIO(a_session_gives_each_frame_its_one_input_in_time),
		SCENARIO(it_stands_in_a_pause_and_in_silence),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
