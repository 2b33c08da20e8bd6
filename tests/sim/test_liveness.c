/* What a game is told of its own state, and whom a room waits for. */
#include "tests/sim/scenario.h"

enum { PERIOD_US = US_PER_S / 15 };

static bool is_live(const struct player *player)
{
	return player_info(player).state == TICKRELAY_LIVE;
}

static void take_one_event_a_pump(struct player *player, const tickrelay_event *event)
{
	(void)event;
	player->ignores_events = true;
}

static void live_and_progress_follow_what_the_game_has_taken(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(20));
	struct player *slow = scenario_late_joiner(match, "slow", ROLE_PLAYER, &IDLE_BEHAVIOUR);
	slow->on_event = take_one_event_a_pump;
	world_run(world, SECONDS(1));
	for (unsigned step = 0; !is_live(slow); step++) {
		assert_in_range(step, 0, 1000);
		assert_true(player_info(slow).progress < 1);
		assert_float_equal(player_info(slow).progress,
				   (float)slow->next_frame / (float)match->frames_sealed, 0.02);
		slow->ignores_events = false;
		player_pump(slow);
		world_run(world, MS(10));
	}
	assert_in_range(match->frames_sealed - slow->next_frame, 0, 8);
	assert_true(player_info(slow).progress == 1);

	world_run(world, MS(400));
	assert_true(is_live(slow));
	world_run(world, MS(400));
	assert_int_equal(player_info(slow).state, TICKRELAY_CATCHING_UP);
	assert_true(player_info(slow).progress == 0);
}

static void a_playout_buffer_is_not_being_behind(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(5));
	struct player *player = scenario_late_joiner(match, "late", ROLE_PLAYER,
						     &(struct behaviour){.playout_ms = 1500});
	RUN_UNTIL(world, is_live(player), SECONDS(1));
	for (unsigned tick = 0; tick < 100; tick++) {
		world_run(world, PERIOD_US);
		assert_true(is_live(player));
	}
}

static struct room_settings waiting_settings(uint32_t wait_ms)
{
	struct room_settings settings = room_settings_default();
	settings.wait_ms = wait_ms;
	return settings;
}

static uint32_t frames_in(struct match *match, uint64_t duration_us)
{
	uint32_t before = match->frames_sealed;
	world_run(match->world, duration_us);
	return match->frames_sealed - before;
}

static void a_late_joiner_is_waited_for_only_once_its_game_has_caught_up(void **state)
{
	struct world *world = *state;
	struct room_settings settings = waiting_settings(60000);
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(2));
	struct player *late = scenario_late_joiner(match, "late", ROLE_PLAYER, &IDLE_BEHAVIOUR);
	late->ignores_events = true;
	assert_in_range(frames_in(match, SECONDS(10)), 149, 151);

	late->ignores_events = false;
	world_run(world, MS(500));
	assert_int_equal(frames_in(match, SECONDS(2)), 0);
	assert_int_equal(world->players[0]->last_waited_for, late->seat);
}

static void a_player_who_was_there_at_the_start_is_waited_for_while_it_loads(void **state)
{
	struct world *world = *state;
	struct room_settings settings = waiting_settings(60000);
	struct match *match = match_create(world, &settings, 2, 0);
	player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	player_add(match, 1, &REFERENCE_BEHAVIOUR, &CLEAN_LINK)->ignores_events = true;
	assert_int_equal(frames_in(match, SECONDS(20)), 1);
}

static void a_frame_is_held_for_all_of_wait_ms_though_its_player_is_away(void **state)
{
	struct world *world = *state;
	struct room_settings settings = waiting_settings(20000);
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *absent = world->players[1];
	world_run(world, SECONDS(1));

	player_cut_off(absent, SECONDS(15));
	world_run(world, MS(500));
	assert_int_equal(frames_in(match, SECONDS(14)), 0);
	assert_non_null(match_find_event(match, EVENT_AWAY, 0));
	assert_in_range(frames_in(match, SECONDS(3)), 20, 45);

	player_cut_off(absent, SECONDS(100));
	world_run(world, MS(500));
	assert_int_equal(frames_in(match, SECONDS(19)), 0);
	world_run(world, SECONDS(1));
	assert_in_range(frames_in(match, SECONDS(2)), 29, 31);
}

static void a_game_that_is_behind_at_the_end_still_reports_its_result(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	scenario_late_joiner(match, "buffered", ROLE_PLAYER,
			     &(struct behaviour){.playout_ms = 2000});
	world_run(world, SECONDS(3));
	world->players[1]->ignores_events = true;
	match_command(match, IPC_CLOSE, 0);
	world_run(world, SECONDS(5));
	world->players[1]->ignores_events = false;
	RUN_UNTIL(world, match->closed, SECONDS(3));
	assert_true(strlen(match->results[0]) > 0);
	assert_string_equal(match->results[1], match->results[0]);
	assert_string_equal(match->results[2], match->results[0]);
}

static struct player *join_over_a_slow_link(struct world *world, uint32_t history_kb)
{
	struct room_settings settings = room_settings_default();
	settings.history_kb = history_kb;
	settings.snapshot_kb = 512;
	struct behaviour behaviour = {
		.inputs_per_tick = 1, .input_bytes = 200, .snapshot_bytes = 500000};
	struct match *match = scenario_match(world, &settings, 2, &behaviour);
	RUN_UNTIL(world, world->counters.snapshots_kept, SECONDS(40));
	struct player *late = scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour);
	late->down.impairment.kbps = 260;
	late->down.impairment.queue_us = MS(200);
	return late;
}

static void a_download_that_the_log_outruns_twice_ends_in_a_refusal(void **state)
{
	struct world *world = *state;
	struct player *late = join_over_a_slow_link(world, 64);
	RUN_UNTIL(world, late->closed, SECONDS(30));
	assert_int_equal(late->reason, TICKRELAY_REASON_TOO_SLOW);
	assert_int_equal(player_info(late).reconnects, 1);

	/* The seat is kept, for a better link. */
	late->down.impairment.kbps = 0;
	player_restart(late, false);
	RUN_UNTIL(world, is_live(late), SECONDS(3));
}

static void a_download_keeps_its_progress_across_connections(void **state)
{
	struct world *world = *state;
	struct player *late = join_over_a_slow_link(world, 4096);
	for (unsigned outage = 0; outage < 5; outage++) {
		world_run(world, SECONDS(7));
		player_cut_off(late, SECONDS(3));
	}
	assert_int_equal(late->snapshots_loaded, 1);
	assert_in_range(player_info(late).reconnects, 3, 5);
}

struct seen_events {
	unsigned reconnecting, joined;
	uint64_t end_us, closed_us;
};

static void note_seen_events(struct player *player, const tickrelay_event *event)
{
	struct seen_events *seen_events = player->game;
	uint64_t now_us = player->match->world->now_us;
	seen_events->joined += event->type == TICKRELAY_EVENT_JOINED;
	seen_events->reconnecting += event->type == TICKRELAY_EVENT_RECONNECTING;
	if (event->type == TICKRELAY_EVENT_FRAME)
		seen_events->end_us = now_us;
	if (event->type == TICKRELAY_EVENT_CLOSED)
		seen_events->closed_us = now_us;
}

static void watch_seen_events(struct player *player, struct seen_events *seen_events)
{
	*seen_events = (struct seen_events){0};
	player->game = seen_events;
	player->on_event = note_seen_events;
}

static void a_game_hears_of_a_failover_as_it_begins(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	struct player *player = world->players[0];
	struct seen_events seen_events;
	watch_seen_events(player, &seen_events);
	node_crash(fleet->match->owner);
	world_run(world, MS(500));
	assert_int_equal(seen_events.reconnecting, 1);
	assert_int_equal(player_info(player).state, TICKRELAY_RECONNECTING);
	RUN_UNTIL(world, is_live(player), SECONDS(4));
	assert_int_equal(player_info(player).epoch, 2);
	assert_int_equal(seen_events.reconnecting, 1);
	assert_int_equal(seen_events.joined, 1);
}

static void a_silence_that_ends_by_itself_is_followed_by_joined(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	struct seen_events seen_events;
	watch_seen_events(player, &seen_events);
	player_cut_off(player, MS(300));
	world_run(world, SECONDS(2));
	assert_int_equal(seen_events.reconnecting + seen_events.joined, 0);
	player_cut_off(player, SECONDS(1));
	world_run(world, SECONDS(2));
	assert_int_equal(seen_events.reconnecting, 1);
	assert_int_equal(seen_events.joined, 1);
	assert_true(is_live(player));
	assert_int_equal(player_info(player).reconnects, 0);
}

/* As control does. After that nothing repeats a CLOSE. */
static void release_once_closed(struct match *match)
{
	RUN_UNTIL(match->world, match->closed, SECONDS(5));
	match_command(match, IPC_RELEASE, 0);
}

static void closed_follows_the_end_soon_under_loss(void **state)
{
	enum { PLAYERS = 128 };
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_fleet(world, &settings, PLAYERS)->match;
	struct seen_events seen_events[PLAYERS];
	for (unsigned i = 0; i < PLAYERS; i++) {
		world->players[i]->up.impairment.loss = 0.2;
		world->players[i]->down.impairment.loss = 0.2;
		watch_seen_events(world->players[i], &seen_events[i]);
	}
	world_run(world, SECONDS(2));
	match_command(match, IPC_CLOSE, 0);
	release_once_closed(match);
	world_run(world, SECONDS(10));
	unsigned slow = 0;
	for (unsigned i = 0; i < PLAYERS; i++) {
		assert_int_equal(world->players[i]->reason, TICKRELAY_REASON_CLOSED);
		assert_in_range(seen_events[i].closed_us - seen_events[i].end_us, 0, MS(3500));
		slow += seen_events[i].closed_us - seen_events[i].end_us > SECONDS(2);
	}
	assert_in_range(slow, 0, PLAYERS / 32);
}

static void a_lost_close_costs_about_a_second(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_fleet(world, &settings, 2)->match;
	struct player *player = world->players[0];
	struct seen_events seen_events;
	watch_seen_events(player, &seen_events);
	match_command(match, IPC_CLOSE, 0);
	world_run(world, MS(1400));
	player_cut_off(player, MS(700));
	release_once_closed(match);
	RUN_UNTIL(world, player->closed, MS(1500));
	assert_int_equal(player->reason, TICKRELAY_REASON_CLOSED);
	assert_int_equal(seen_events.reconnecting + seen_events.joined, 0);
}

static void a_leaver_that_cannot_flush_still_gives_up_its_seat(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &IDLE_BEHAVIOUR);
	struct player *leaver = world->players[1];
	leaver->up.impairment =
		(struct impairment){.delay_us = 30000, .kbps = 50, .queue_us = 200000};
	static const uint8_t large[TICKRELAY_MESSAGE_MAX];
	tickrelay_message message = {.size = sizeof message, .data = {large, sizeof large}};
	assert_int_equal(tickrelay_send_message(leaver->client, &message), TICKRELAY_OK);
	player_leave(leaver);
	RUN_UNTIL(world, leaver->closed, SECONDS(8));
	const struct room_event *left = match_find_event(match, EVENT_LEFT, 0);
	assert_non_null(left);
	assert_int_equal(left->message.reason, REASON_QUIT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(live_and_progress_follow_what_the_game_has_taken),
		SCENARIO(a_playout_buffer_is_not_being_behind),
		SCENARIO(a_late_joiner_is_waited_for_only_once_its_game_has_caught_up),
		SCENARIO(a_player_who_was_there_at_the_start_is_waited_for_while_it_loads),
		SCENARIO(a_frame_is_held_for_all_of_wait_ms_though_its_player_is_away),
		SCENARIO(a_game_that_is_behind_at_the_end_still_reports_its_result),
		SCENARIO(a_download_keeps_its_progress_across_connections),
		SCENARIO(a_game_hears_of_a_failover_as_it_begins),
		SCENARIO(a_silence_that_ends_by_itself_is_followed_by_joined),
		SCENARIO(closed_follows_the_end_soon_under_loss),
		SCENARIO(a_leaver_that_cannot_flush_still_gives_up_its_seat),
		SCENARIO(a_lost_close_costs_about_a_second),
		SCENARIO(a_download_that_the_log_outruns_twice_ends_in_a_refusal),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
