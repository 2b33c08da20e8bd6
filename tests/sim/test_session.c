/* What a session does beside agreeing with the log, which the random matches check. */
#include <stdlib.h>

#include "client/c/session/internal.h"
#include "tests/sim/scenario.h"
#include "tests/sim/session_game.h"

#define WRAP(name) \
	__typeof__(name) real_##name __asm__("__real_" #name); \
	__typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(tickrelay_session_update);

static unsigned allocations, allocations_in_updates;

void *wrap_malloc(size_t size)
{
	allocations++;
	return real_malloc(size);
}

void *wrap_calloc(size_t count, size_t size)
{
	allocations++;
	return real_calloc(count, size);
}

void *wrap_realloc(void *memory, size_t size)
{
	allocations++;
	return real_realloc(memory, size);
}

tickrelay_status wrap_tickrelay_session_update(tickrelay_session *session, uint64_t now_us)
{
	unsigned before = allocations;
	tickrelay_status status = real_tickrelay_session_update(session, now_us);
	allocations_in_updates += allocations - before;
	return status;
}

static const struct behaviour ROLLING_BACK = {.inputs_per_tick = 1,
					      .pump_interval_us = 16667,
					      .stamps_arrivals = true,
					      .max_prediction = 12,
					      .input_hold_frames = 10};

static struct room_settings fast_settings(void)
{
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 60;
	return settings;
}

static struct match *start(struct world *world, const struct room_settings *settings,
			   unsigned players, const struct behaviour *behaviour)
{
	struct match *match = match_create(world, settings, players, 0);
	match->has_sessions = true;
	for (unsigned seat = 0; seat < players; seat++)
		player_add(match, (uint16_t)seat, behaviour, &CLEAN_LINK);
	world_run(world, SECONDS(2));
	return match;
}

static struct session_game *game_of(struct world *world, unsigned index)
{
	return world->players[index]->session_game;
}

static void note_own_delay(struct session_game *game, const tickrelay_step *step)
{
	uint32_t *frames = game->observations;
	if (!step->inputs[0].confirmed &&
	    !memcmp(step->inputs[0].data, game->input, SESSION_INPUT_BYTES))
		*frames += step->frame.number + 1 == game->next_input_frame;
}

static void an_own_input_is_stepped_in_the_update_that_takes_it_with_no_allocation(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fast_settings();
	start(world, &settings, 2, &ROLLING_BACK);
	struct session_game *game = game_of(world, 0);
	uint32_t at_once = 0, inputs = game->inputs;
	uint64_t datagrams = world->players[0]->up.packets;
	game->on_step = note_own_delay;
	game->observations = &at_once;
	allocations_in_updates = 0;
	world_run(world, SECONDS(10));
	assert_in_range(game->inputs - inputs, 599, 601);
	assert_true(at_once >= 590 && game->info.rollbacks > 50);
	assert_true(world->players[0]->up.packets - datagrams <= 610);
	assert_true(allocations > 0 && !allocations_in_updates);
}

static void input_delay_that_covers_the_link_leaves_nothing_to_roll_back(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fast_settings();
	struct behaviour behaviour = ROLLING_BACK;
	settings.previews = true;
	behaviour.input_delay = 5;
	start(world, &settings, 2, &behaviour);
	const struct session_game *game = game_of(world, 0);
	unsigned steps = game->steps;
	uint64_t rollbacks = game->info.rollbacks;
	world_run(world, SECONDS(10));
	assert_in_range(game->steps - steps, 599, 601);
	assert_int_equal(game->info.rollbacks, rollbacks);
}

static void plain_lockstep_steps_once_with_one_input_a_frame_and_saves_nothing(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 35;
	settings.wait_ms = 5000;
	settings.hash_interval = 0;
	struct match *match = start(world, &settings, 2, &(struct behaviour){.inputs_per_tick = 1});
	player_cut_off(world->players[1], SECONDS(1));
	world->players[0]->up.impairment.loss = 0.1;
	world_run(world, SECONDS(10));
	for (unsigned i = 0; i < 2; i++) {
		const struct session_game *game = game_of(world, i);
		assert_true(game->steps == game->info.confirmed_frames && game->steps > 330);
		assert_true(game->saves == 1 && !game->input_frames_skipped &&
			    !game->info.late_inputs);
	}
	assert_true(world->players[0]->times_waiting > 0 && !world->counters.inputs_late);
	scenario_finish(match);
	assert_int_equal(world->players[0]->state, match->replayed_state);
}

static void late_inputs_are_counted_as_the_relay_counts_them(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fast_settings();
	start(world, &settings, 1, &ROLLING_BACK);
	world->players[0]->up.down_until_us = world->now_us + MS(200);
	world_run(world, SECONDS(2));
	assert_true(world->counters.inputs_late > 5);
	assert_int_equal(game_of(world, 0)->info.late_inputs, world->counters.inputs_late);
}

static void go_wrong_until_reloaded(struct session_game *game, const tickrelay_step *step)
{
	tickrelay_session_info info = TICKRELAY_INIT(tickrelay_session_info);
	tickrelay_session_get_info(game->session, &info);
	game->state += step->frame.number == 200 && !info.reloads;
}

static void the_odd_one_reloads_with_or_without_snapshots(void **state)
{
	struct world *world = *state;
	for (unsigned snapshot_kb = 0; snapshot_kb < 2; snapshot_kb++) {
		struct room_settings settings = fast_settings();
		settings.snapshot_kb = snapshot_kb;
		struct match *match = start(world, &settings, 3, &ROLLING_BACK);
		struct player *odd = world->players[world->player_count - 1];
		odd->session_game->on_step = go_wrong_until_reloaded;
		world_run(world, SECONDS(6));
		scenario_finish(match);
		assert_true(match->entry_counts[ENTRY_DESYNC] == 1 &&
			    odd->session_game->info.reloads == 1);
		assert_int_equal(odd->snapshots_loaded, snapshot_kb);
		assert_int_equal(odd->state, match->replayed_state);
	}
}

static void a_tie_does_not_let_the_opponent_replace_the_state(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fast_settings();
	settings.snapshot_kb = 1;
	settings.snapshot_interval_ms = 1000;
	settings.away_after_ms = 1000;
	struct match *match = start(world, &settings, 2, &ROLLING_BACK);
	game_of(world, 1)->on_step = go_wrong_until_reloaded;
	RUN_UNTIL(world, match->entry_counts[ENTRY_DESYNC], SECONDS(6));
	world_run(world, SECONDS(1));
	unsigned kept = match->entry_counts[ENTRY_SNAPSHOT_KEPT];
	world->players[0]->asleep_until_us = world->now_us + SECONDS(5);
	world_run(world, SECONDS(8));
	assert_true(match->entry_counts[ENTRY_SNAPSHOT_KEPT] > kept);
	assert_int_equal(game_of(world, 0)->info.reloads, 0);
}

static size_t save_too_much(void *context, uint8_t *state, size_t capacity)
{
	(void)context;
	memset(state, 0, capacity);
	return capacity + 1;
}

static void a_session_that_fails_closes_its_client(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fast_settings();
	start(world, &settings, 1, &ROLLING_BACK);
	struct player *player = world->players[0];
	tickrelay_session *session = player->session_game->session;
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	session->game.save = save_too_much;
	assert_int_equal(tickrelay_session_update(session, player_clock(player) + MS(50)),
			 TICKRELAY_TOO_LARGE);
	while (tickrelay_next_event(player->client, &event) && event.type != TICKRELAY_EVENT_CLOSED)
		;
	assert_int_equal(event.type, TICKRELAY_EVENT_CLOSED);
}

struct sounds {
	unsigned count;
	uint32_t most_steps;
};

static void sound_each_second(struct session_game *game, const tickrelay_step *step)
{
	struct sounds *sounds = game->observations;
	if (step->frame.number % 60 == 0)
		sounds->count += tickrelay_session_once(step->session, 1) +
				 tickrelay_session_once(step->session, 1);
	sounds->most_steps = (uint32_t)max(sounds->most_steps,
					   step->frame.number + 1 - game->info.confirmed_frames);
}

static void a_latecomer_catches_up_in_silent_slices_and_then_hears_each_sound_once(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fast_settings();
	struct behaviour behaviour = ROLLING_BACK;
	behaviour.input_hold_frames = 0;
	struct match *match = start(world, &settings, 1, &behaviour);
	world_run(world, SECONDS(30));
	struct session_game *game =
		scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour)->session_game;
	struct sounds sounds = {0};
	game->on_step = sound_each_second;
	game->observations = &sounds;
	RUN_UNTIL(world, player_info(game->player).state == TICKRELAY_LIVE, SECONDS(5));
	assert_true(sounds.count <= 2 && game->info.confirmed_frames > 30 * 60);
	assert_in_range(sounds.most_steps, 64, 64 + 12);
	world_run(world, SECONDS(1));
	RUN_UNTIL(world, game->info.frames % 60 == 30, SECONDS(2));
	sounds.count = 0;
	world_run(world, SECONDS(10));
	assert_true(game->info.rollbacks > 500);
	assert_int_equal(sounds.count, 2 * 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(an_own_input_is_stepped_in_the_update_that_takes_it_with_no_allocation),
		SCENARIO(input_delay_that_covers_the_link_leaves_nothing_to_roll_back),
		SCENARIO(plain_lockstep_steps_once_with_one_input_a_frame_and_saves_nothing),
		SCENARIO(late_inputs_are_counted_as_the_relay_counts_them),
		SCENARIO(the_odd_one_reloads_with_or_without_snapshots),
		SCENARIO(a_tie_does_not_let_the_opponent_replace_the_state),
		SCENARIO(a_session_that_fails_closes_its_client),
		SCENARIO(a_latecomer_catches_up_in_silent_slices_and_then_hears_each_sound_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
