/* State rooms that change nodes. */
#include "tests/sim/state/fixture.h"

enum { PLAYERS = 4, PROPS_EACH = 40 };

/* Everyone has an avatar with a secret, and props all over the map. The host has a ball. */
static struct fleet *open_on_fleet(struct world *world)
{
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	settings.host = settings.encrypt = 1;
	struct match *match = fixture_open(world, &settings, &schema, PLAYERS);
	struct fleet *fleet = fleet_start(match, 3);
	for (unsigned i = 0; i < PLAYERS; i++) {
		struct player *player = world->players[i];
		fixture_set_canary(player, fixture_spawn(player, 0, (struct point){550, 550}, 0),
				   HAND);
		for (unsigned number = 1; number <= PROPS_EACH; number++)
			fixture_spawn(player, (uint16_t)number,
				      (struct point){24 * number, 250 * i}, number % 4);
	}
	RUN_UNTIL(world, fixture_host(match), SECONDS(5));
	game_spawn(fixture_host(match), BALL, TICKRELAY_OWNER_HOST, 0);
	fixture_set(fixture_host(match), BALL, SCORE, 3);
	world_run(world, SECONDS(3));
	fixture_settle(match);
	assert_int_equal(audit_model(match)->entities.count, PLAYERS * (1 + PROPS_EACH) + 1);
	return fleet;
}

/* An authority sees all, so this compares what the relay holds, not only the model. */
static void assert_room_holds(struct match *match, struct entity_list *expected)
{
	assert_true(
		game_holds(fixture_late_joiner(match, ROLE_AUTHORITY), expected, "room before"));
	entity_list_clear(expected);
}

static unsigned comings_and_goings(struct world *world)
{
	unsigned count = 0;
	for (unsigned i = 0; i < PLAYERS; i++) {
		const unsigned *events = game_of(world->players[i])->events;
		count += events[TICKRELAY_EVENT_ENTER] + events[TICKRELAY_EVENT_LEAVE] +
			 events[TICKRELAY_EVENT_HOST] + events[TICKRELAY_EVENT_EMPTIED];
	}
	return count;
}

static void drains_keep_entities_cells_and_host_and_the_games_notice_nothing(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	struct player *host = fixture_host(match), *stray = world->players[!host->seat];
	/* It keeps a cell that its position alone would not give it. */
	fixture_move(stray, avatar_of(stray->seat), (struct point){605, 495});
	fixture_settle(match);
	struct entity_list before = {0};
	entity_list_copy(&before, &audit_model(match)->entities);
	unsigned events = comings_and_goings(world);
	for (unsigned drain = 1; drain <= 4; drain++) {
		fleet_drain(fleet, &world->nodes[drain % 3]);
		world_run(world, MS(2011));
		fixture_settle(match);
	}
	assert_int_equal(fleet->drains, 4);
	assert_ptr_equal(fixture_host(match), host);
	assert_int_equal(comings_and_goings(world), events);
	assert_room_holds(match, &before);
}

static void add_to_score(struct player *host)
{
	fixture_set(host, BALL, SCORE, ++game_of(host)->counter);
}

static void the_host_s_writes_go_on_through_drains(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct player *host = fixture_host(fleet->match);
	game_of(host)->play = add_to_score;
	for (unsigned drain = 1; drain <= 6; drain++) {
		world_run(world, MS(1013));
		fleet_drain(fleet, &world->nodes[drain % 3]);
	}
	world_run(world, MS(60));
	game_of(host)->play = NULL;
	fixture_settle(fleet->match);
	assert_int_equal(fleet->drains, 6);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_int_equal(fixture_get(host, BALL, SCORE), game_of(host)->counter);
}

static void after_a_crash_the_owners_publish_their_entities_again(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	/* An id that is not its owner's to spawn, except after a crash. */
	tickrelay_give(world->players[1]->client, TICKRELAY_ENTITY_ID(1, 1), 2);
	fixture_settle(match);
	struct entity_list before = {0};
	entity_list_copy(&before, &audit_model(match)->entities);
	node_crash(match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(5));
	assert_int_equal(audit_model(match)->entities.count, 0);
	world_run(world, SECONDS(2));
	fixture_settle(match);
	for (unsigned i = 0; i < PLAYERS; i++)
		assert_int_equal(game_of(world->players[i])->events[TICKRELAY_EVENT_EMPTIED], 1);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_room_holds(match, &before);

	world_run(world, REPUBLISH_US);
	struct player *player = world->players[!fixture_host(match)->seat];
	game_spawn(player, BALL + 1, player->seat, 0);
	fixture_settle(match);
	assert_int_equal(game_of(player)->faults[FAULT_FORBIDDEN], 1);
}

static void what_nobody_publishes_after_a_crash_is_gone_for_everyone(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct player *absent = world->players[!fixture_host(fleet->match)->seat];
	struct player *observer = world->players[PLAYERS - 1];
	assert_non_null(game_find(observer, avatar_of(absent->seat)));
	absent->closed = true;
	node_crash(fleet->match->owner);
	world_run(world, SECONDS(5));
	fixture_settle(fleet->match);
	assert_null(game_find(observer, avatar_of(absent->seat)));
	assert_non_null(game_find(observer, avatar_of(observer->seat)));
}

enum { LATE_US = REPUBLISH_US + 2 * US_PER_S };

/* Every avatar has a rank from the authority, and a score and a plan from the host. */
static struct player *add_referee_and_write(struct match *match)
{
	struct player *referee = fixture_late_joiner(match, ROLE_AUTHORITY),
		      *host = fixture_host(match);
	fixture_set(referee, BALL, RANK, -1);
	for (unsigned seat = 0; seat < PLAYERS; seat++) {
		fixture_set(referee, avatar_of(seat), RANK, 1 + seat);
		fixture_set(host, avatar_of(seat), SCORE, 10 + seat);
		fixture_set_canary(host, avatar_of(seat), PLAN);
	}
	world_run(match->world, SECONDS(1));
	fixture_settle(match);
	return referee;
}

static struct player *guest_of(struct match *match)
{
	return match->world->players[fixture_host(match)->seat == 1 ? 2 : 1];
}

static void crash_and_run(struct fleet *fleet, uint64_t duration_us)
{
	node_crash(fleet->match->owner);
	RUN_UNTIL(fleet->world, fleet_is_steady(fleet), SECONDS(5));
	world_run(fleet->world, duration_us);
}

static void assert_values_come_back(struct world *world, bool guest_is_late, bool referee_is_late)
{
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	struct player *referee = add_referee_and_write(match);
	struct entity_list before = {0};
	entity_list_copy(&before, &audit_model(match)->entities);
	player_cut_off(guest_of(match), guest_is_late ? LATE_US : 0);
	player_cut_off(referee, referee_is_late ? LATE_US : 0);
	crash_and_run(fleet, guest_is_late || referee_is_late ? LATE_US + SECONDS(3) : SECONDS(2));
	fixture_settle(match);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_room_holds(match, &before);
}

static void after_a_crash_the_authority_and_the_host_write_their_values_again(void **state)
{
	assert_values_come_back(*state, false, false);
}

static void values_wait_for_an_owner_that_comes_back_late(void **state)
{
	assert_values_come_back(*state, true, false);
}

static void values_come_back_with_an_authority_that_is_late(void **state)
{
	assert_values_come_back(*state, false, true);
}

static void the_newest_value_comes_back_even_after_a_second_crash(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct player *referee = add_referee_and_write(fleet->match);
	struct player *guest = guest_of(fleet->match);
	player_cut_off(guest, LATE_US);
	node_crash(fleet->match->owner);
	fixture_set(referee, avatar_of(guest->seat), RANK, 9);
	world_run(world, SECONDS(6));
	/* The guest knows only the first two nodes. */
	node_boot(&world->nodes[0]);
	assert_null(game_find(referee, avatar_of(guest->seat)));
	crash_and_run(fleet, LATE_US);
	fixture_settle(fleet->match);
	assert_int_equal(fixture_get(guest, avatar_of(guest->seat), RANK), 9);
}

static void a_seat_s_next_holder_inherits_no_values(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	struct player *referee = add_referee_and_write(match), *guest = guest_of(match);
	guest->closed = true;
	crash_and_run(fleet, SECONDS(2));
	assert_int_equal(match_add_seat(match, "next", ROLE_PLAYER, guest->seat), guest->seat);
	struct player *next = game_join(match, guest->seat, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	fixture_settle(match);
	uint32_t id = fixture_spawn(next, 0, (struct point){550, 550}, 0);
	fixture_settle(match);
	assert_int_equal(fixture_get(referee, id, RANK), 0);
	assert_int_equal(fixture_get(referee, id, SCORE), 0);
}

static void the_successor_of_a_host_that_died_with_the_relay_restores_what_it_saw(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	struct player *referee = add_referee_and_write(match), *guest = guest_of(match);
	fixture_move(referee, BALL, (struct point){550, 550});
	fixture_settle(match);
	fixture_host(match)->closed = true;
	crash_and_run(fleet, SECONDS(4));
	fixture_settle(match);
	assert_int_equal(fixture_get(referee, avatar_of(guest->seat), SCORE), 10 + guest->seat);
	assert_int_equal(fixture_get(referee, BALL, SCORE), 3);
	assert_int_equal((int)fixture_get(referee, BALL, RANK), -1);
}

static void a_position_that_only_the_host_writes_comes_back_despite_the_speed_limit(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	settings.host = 1;
	schema.max_speed = 1;
	schema.properties[POSITION].writers = PARTY_HOST;
	struct match *match = fixture_open(world, &settings, &schema, PLAYERS);
	struct fleet *fleet = fleet_start(match, 2);
	RUN_UNTIL(world, fixture_host(match), SECONDS(5));
	struct player *guest = guest_of(match);
	game_spawn(fixture_host(match), avatar_of(guest->seat), guest->seat, 0);
	fixture_move(fixture_host(match), avatar_of(guest->seat), (struct point){550, 550});
	world_run(world, SECONDS(2));
	crash_and_run(fleet, SECONDS(2));
	fixture_settle(match);
	assert_int_equal(fixture_get(guest, avatar_of(guest->seat), POSITION), 550);
}

static void with_no_host_an_authority_publishes_the_host_s_entities(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 2);
	struct fleet *fleet = fleet_start(match, 2);
	struct player *referee = fixture_late_joiner(match, ROLE_AUTHORITY);
	game_spawn(referee, BALL, TICKRELAY_OWNER_HOST, ENTITY_GLOBAL);
	fixture_set(referee, BALL, HEALTH, 5);
	world_run(world, SECONDS(2));
	crash_and_run(fleet, LATE_US);
	fixture_settle(match);
	assert_int_equal(fixture_get(world->players[0], BALL, HEALTH), 5);
}

/* Its gift is under an id that it may spawn only after a crash. */
static void assert_gift_comes_back(struct world *world, bool is_paused)
{
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	struct player *guest = guest_of(match);
	uint32_t gift = TICKRELAY_ENTITY_ID(3, 1);
	tickrelay_give(world->players[3]->client, gift, guest->seat);
	fixture_settle(match);
	if (is_paused)
		match_command(match, IPC_PAUSE, 0);
	world_run(world, SECONDS(1));
	player_cut_off(guest, is_paused ? 0 : LATE_US + SECONDS(4));
	crash_and_run(fleet, SECONDS(2));
	node_boot(&world->nodes[0]);
	fleet_drain(fleet, &world->nodes[2]);
	world_run(world, LATE_US);
	match_command(match, IPC_RESUME, 0);
	world_run(world, SECONDS(5));
	fixture_settle(match);
	assert_int_equal(fleet->drains, 1);
	assert_non_null(game_find(guest, gift));
	assert_null(match_find_event(match, EVENT_VIOLATION, 0));

	world_run(world, LATE_US);
	game_spawn(guest, BALL + 1, guest->seat, 0);
	fixture_settle(match);
	assert_int_equal(game_of(guest)->faults[FAULT_FORBIDDEN], 1);
}

static void an_owner_that_comes_back_late_may_still_publish(void **state)
{
	assert_gift_comes_back(*state, false);
}

static void a_pause_does_not_use_up_the_time_to_publish(void **state)
{
	assert_gift_comes_back(*state, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_SCENARIO(drains_keep_entities_cells_and_host_and_the_games_notice_nothing),
		STATE_SCENARIO(the_host_s_writes_go_on_through_drains),
		STATE_SCENARIO(after_a_crash_the_owners_publish_their_entities_again),
		STATE_SCENARIO(what_nobody_publishes_after_a_crash_is_gone_for_everyone),
		STATE_SCENARIO(after_a_crash_the_authority_and_the_host_write_their_values_again),
		STATE_SCENARIO(values_wait_for_an_owner_that_comes_back_late),
		STATE_SCENARIO(values_come_back_with_an_authority_that_is_late),
		STATE_SCENARIO(the_newest_value_comes_back_even_after_a_second_crash),
		STATE_SCENARIO(a_seat_s_next_holder_inherits_no_values),
		STATE_SCENARIO(
			the_successor_of_a_host_that_died_with_the_relay_restores_what_it_saw),
		STATE_SCENARIO(
			a_position_that_only_the_host_writes_comes_back_despite_the_speed_limit),
		STATE_SCENARIO(with_no_host_an_authority_publishes_the_host_s_entities),
		STATE_SCENARIO(an_owner_that_comes_back_late_may_still_publish),
		STATE_SCENARIO(a_pause_does_not_use_up_the_time_to_publish),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
