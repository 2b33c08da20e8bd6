/* Electing the host, and replacing it. */
#include "tests/sim/state/fixture.h"

static const struct point CORNER = {950, 950};

/* The host spawns a ball with a secret plan, far from everyone's sight. */
static struct player *kick_off(struct match *match)
{
	RUN_UNTIL(match->world, fixture_host(match), SECONDS(10));
	struct player *host = fixture_host(match);
	assert_int_equal(game_spawn(host, BALL, TICKRELAY_OWNER_HOST, 0), TICKRELAY_OK);
	fixture_move(host, BALL, CORNER);
	fixture_set(host, BALL, SCORE, 1);
	fixture_set_canary(host, BALL, PLAN);
	fixture_settle(match);
	return host;
}

static struct match *open_hosted(struct world *world, unsigned players, unsigned rotate_s)
{
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	settings.host = 1;
	settings.host_rotate_s = rotate_s;
	return fixture_open(world, &settings, &schema, players);
}

static struct player *await_successor(struct match *match, const struct player *host)
{
	RUN_UNTIL(match->world, fixture_host(match) && fixture_host(match) != host, SECONDS(10));
	struct player *successor = fixture_host(match);
	assert_non_null(game_find(successor, BALL));
	assert_int_equal(game_find(successor, BALL)->sizes[PLAN], strlen(CANARY));
	return successor;
}

static void the_best_link_is_elected_and_loss_counts_as_well_as_delay(void **state)
{
	static const struct impairment LINKS[] = {{.delay_us = 120000},
						  {.delay_us = 25000, .loss = 0.3},
						  {.delay_us = 10000},
						  {.delay_us = 35000}};
	struct world *world = *state;
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	settings.host = 1;
	settings.start_timeout_ms = 10000;
	struct match *match = audit_start(world, &settings, &schema, 4)->match;
	for (uint16_t seat = 0; seat < 4; seat++)
		game_join(match, seat, &IDLE_BEHAVIOUR, &LINKS[seat]);
	struct player *host = kick_off(match);
	assert_int_equal(host->seat, 2);
	world_run(world, SECONDS(10));
	assert_int_equal(world->counters.host_changes, 1);

	player_leave(host);
	assert_int_equal(await_successor(match, host)->seat, 3);
	assert_int_equal(match_find_event(match, EVENT_HOST, 0)->seats[0], 2);
	assert_int_equal(match_find_event(match, EVENT_HOST, 1)->seats[0], 3);
}

/* From the moment of silence to the successor's HOST event, at every phase of the tick. */
static void silence_hosts(struct world *world, double loss)
{
	struct match *match = open_hosted(world, 4, 0);
	struct player *host = kick_off(match);
	for (unsigned i = 0; i < 4; i++)
		world->players[i]->up.impairment.loss = world->players[i]->down.impairment.loss =
			loss;
	uint64_t longest_us = 0, total_us = 0;
	enum { ROUNDS = 100 };
	for (unsigned round = 2; round < 2 + ROUNDS; round++) {
		fixture_set(host, BALL, SCORE, round);
		fixture_settle(match);
		world_run(world, random_between(&world->random, 0, FIXTURE_TICK_US));
		uint64_t silent_us = world->now_us;
		player_cut_off(host, MS(1500));
		host = await_successor(match, host);
		assert_int_equal(fixture_get(host, BALL, SCORE), round);
		longest_us = max(longest_us, game_of(host)->host_told_us - silent_us);
		total_us += game_of(host)->host_told_us - silent_us;
		world_run(world, SECONDS(1));
		fixture_settle(match);
	}
	print_message("# replaced in %u ms on average, %u ms at most\n",
		      (unsigned)(total_us / ROUNDS / US_PER_MS),
		      (unsigned)(longest_us / US_PER_MS));
	assert_in_range(longest_us, 0, SECONDS(1));
	assert_int_equal(world->counters.host_changes, 1 + ROUNDS);
}

static void a_silent_host_is_replaced_within_a_second_with_no_state_lost(void **state)
{
	silence_hosts(*state, 0);
}

static void so_it_is_at_ten_percent_loss(void **state)
{
	silence_hosts(*state, 0.1);
}

static void a_host_that_leaves_is_replaced_at_once_and_its_last_write_counts(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 3, 0);
	struct player *host = kick_off(match);
	fixture_set(host, BALL, SCORE, 2);
	player_leave(host);
	uint64_t left_us = world->now_us;
	struct player *successor = await_successor(match, host);
	assert_in_range(world->now_us - left_us, 0, MS(400));
	assert_int_equal(fixture_get(successor, BALL, SCORE), 2);
	fixture_set(successor, BALL, SCORE, 3);
	fixture_settle(match);
	assert_int_equal(fixture_get(successor, BALL, SCORE), 3);
}

static void rotation_gives_everyone_a_turn_and_takes_the_secrets_back(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 3, 2);
	struct player *host = await_successor(match, kick_off(match));
	unsigned turns[3] = {0};
	for (unsigned turn = 0; turn < 6; turn++) {
		uint64_t began_us = world->now_us;
		struct player *successor = await_successor(match, host);
		assert_in_range(world->now_us - began_us, MS(1800), MS(2200));
		RUN_UNTIL(world, !game_find(host, BALL), MS(200));
		host = successor;
		turns[host->seat]++;
	}
	for (unsigned i = 0; i < 3; i++)
		assert_int_equal(turns[i], 2);
}

static void a_deposed_host_s_late_writes_are_refused(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 2, 0);
	struct player *host = kick_off(match);
	player_cut_off(host, MS(1200));
	fixture_set(host, BALL, SCORE, 99);
	struct player *successor = await_successor(match, host);
	fixture_set(successor, BALL, SCORE, 2);
	fixture_settle(match);
	assert_int_equal(fixture_get(successor, BALL, SCORE), 2);
	assert_int_equal(game_of(host)->faults[FAULT_DEPOSED], 1);
	assert_int_equal(game_of(host)->host, successor->seat);
}

static void a_host_elected_again_has_no_rights_from_its_old_term(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 2, 0);
	struct player *host = kick_off(match);
	/* It is heard again before it hears, so it never learns that it was deposed. */
	host->up.down_until_us = world->now_us + MS(700);
	host->down.down_until_us = world->now_us + MS(1800);
	struct player *successor = await_successor(match, host);
	fixture_set(successor, BALL, SCORE, 2);
	player_leave(successor);
	RUN_UNTIL(world, audit_model(match)->host == host->seat, SECONDS(1));
	assert_true(world->now_us + MS(200) < host->down.down_until_us);

	fixture_set(host, BALL, SCORE, 99);
	world_run(world, SECONDS(2));
	fixture_settle(match);
	assert_int_equal(game_of(host)->faults[FAULT_DEPOSED], 1);
	assert_int_equal(fixture_get(host, BALL, SCORE), 2);
	fixture_set(host, BALL, SCORE, 3);
	fixture_settle(match);
	assert_int_equal(fixture_get(host, BALL, SCORE), 3);
}

static void a_refusal_is_told_even_if_the_view_starts_afresh_first(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 2, 0);
	struct player *host = kick_off(match), *cheat = world->players[!host->seat];
	cheat->down.down_until_us = world->now_us + MS(700);
	game_spawn(cheat, BALL + 1, cheat->seat, 0);
	RUN_UNTIL(world, world->counters.edits_refused, MS(200));
	player_leave(host);
	await_successor(match, host);
	assert_int_equal(game_of(cheat)->faults[FAULT_FORBIDDEN], 1);
}

static void shoot(struct player *player)
{
	uint16_t shot = (uint16_t)++game_of(player)->counter;
	game_remove(player, TICKRELAY_ENTITY_ID(player->seat, shot - 10));
	fixture_spawn(player, shot, CORNER, 0);
}

static void a_player_who_spawns_at_every_tick_still_becomes_host(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 2, 0);
	struct player *host = kick_off(match), *shooter = world->players[!host->seat];
	game_of(shooter)->play = shoot;
	world_run(world, SECONDS(1));
	uint64_t silent_us = world->now_us;
	player_cut_off(host, SECONDS(3));
	await_successor(match, host);
	assert_in_range(world->now_us - silent_us, 0, SECONDS(1));
	assert_int_equal(game_of(shooter)->events[TICKRELAY_EVENT_LEAVE], 0);
}

static void only_a_player_is_ever_host(void **state)
{
	struct world *world = *state;
	struct match *match = open_hosted(world, 1, 0);
	struct player *host = kick_off(match);
	struct player *spectator = fixture_late_joiner(match, ROLE_SPECTATOR);
	fixture_late_joiner(match, ROLE_AUTHORITY);
	player_cut_off(host, SECONDS(8));
	world_run(world, SECONDS(7));
	assert_int_equal(game_of(spectator)->host, TICKRELAY_NO_SEAT);
	world_run(world, SECONDS(1));
	fixture_settle(match);
	assert_ptr_equal(fixture_host(match), host);
	assert_int_equal(fixture_get(host, BALL, SCORE), 1);
}

static void a_player_who_looks_in_and_leaves_voids_no_other_ticket(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 1);
	uint16_t seat = match_add_seat(match, "late", ROLE_PLAYER, NO_SEAT);
	player_leave(world->players[0]);
	world_run(world, SECONDS(290));
	struct player *late = game_join(match, seat, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, game_of(late)->synced, SECONDS(5));
	player_leave(late);
	RUN_UNTIL(world, match->closed, SECONDS(5));
	assert_int_equal(match->description.reason, REASON_EVERYONE_LEFT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_SCENARIO(a_player_who_looks_in_and_leaves_voids_no_other_ticket),
		STATE_SCENARIO(the_best_link_is_elected_and_loss_counts_as_well_as_delay),
		STATE_SCENARIO(a_silent_host_is_replaced_within_a_second_with_no_state_lost),
		STATE_SCENARIO(so_it_is_at_ten_percent_loss),
		STATE_SCENARIO(a_host_that_leaves_is_replaced_at_once_and_its_last_write_counts),
		STATE_SCENARIO(rotation_gives_everyone_a_turn_and_takes_the_secrets_back),
		STATE_SCENARIO(a_deposed_host_s_late_writes_are_refused),
		STATE_SCENARIO(a_host_elected_again_has_no_rights_from_its_old_term),
		STATE_SCENARIO(a_refusal_is_told_even_if_the_view_starts_afresh_first),
		STATE_SCENARIO(a_player_who_spawns_at_every_tick_still_becomes_host),
		STATE_SCENARIO(only_a_player_is_ever_host),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
