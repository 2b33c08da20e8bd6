/* State rooms that change nodes. */
#include "tests/sim/state/arena.h"

enum { PLAYERS = 4, PROPS_EACH = 40 };

/* Everyone has an avatar with a secret, and props all over the map. The host has a ball. */
static struct fleet *open_on_fleet(struct world *world)
{
	struct room_settings settings = arena_settings();
	struct schema schema = arena_schema();
	settings.host = settings.encrypt = 1;
	struct match *match = arena_open(world, &settings, &schema, PLAYERS);
	struct fleet *fleet = fleet_start(match, 3);
	for (unsigned i = 0; i < PLAYERS; i++) {
		struct player *player = world->players[i];
		arena_set_canary(player, arena_spawn(player, 0, (struct point){550, 550}, 0), HAND);
		for (unsigned number = 1; number <= PROPS_EACH; number++)
			arena_spawn(player, (uint16_t)number, (struct point){24 * number, 250 * i},
				    number % 4);
	}
	RUN_UNTIL(world, arena_host(match), SECONDS(5));
	game_spawn(arena_host(match), BALL, TICKRELAY_OWNER_HOST, 0);
	arena_set(arena_host(match), BALL, SCORE, 3);
	world_run(world, SECONDS(3));
	arena_settle(match);
	assert_int_equal(audit_model(match)->things.count, PLAYERS * (1 + PROPS_EACH) + 1);
	return fleet;
}

/* An authority sees all, so this compares what the relay holds, not only the model. */
static void assert_room_holds(struct match *match, struct things *expected)
{
	assert_true(game_holds(arena_latecomer(match, ROLE_AUTHORITY), expected, "room before"));
	things_clear(expected);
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
	struct player *host = arena_host(match), *stray = world->players[!host->seat];
	/* It keeps a cell that its position alone would not give it. */
	arena_move(stray, avatar_of(stray->seat), (struct point){605, 495});
	arena_settle(match);
	struct things before = {0};
	things_copy(&before, &audit_model(match)->things);
	unsigned events = comings_and_goings(world);
	for (unsigned drain = 1; drain <= 4; drain++) {
		fleet_drain(fleet, &world->nodes[drain % 3]);
		world_run(world, MS(2011));
		arena_settle(match);
	}
	assert_int_equal(fleet->drains, 4);
	assert_ptr_equal(arena_host(match), host);
	assert_int_equal(comings_and_goings(world), events);
	assert_room_holds(match, &before);
}

static void add_to_score(struct player *host)
{
	arena_set(host, BALL, SCORE, ++game_of(host)->tally);
}

static void the_host_s_writes_go_on_through_drains(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct player *host = arena_host(fleet->match);
	game_of(host)->play = add_to_score;
	for (unsigned drain = 1; drain <= 6; drain++) {
		world_run(world, MS(1013));
		fleet_drain(fleet, &world->nodes[drain % 3]);
	}
	world_run(world, MS(60));
	game_of(host)->play = NULL;
	arena_settle(fleet->match);
	assert_int_equal(fleet->drains, 6);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_int_equal(arena_get(host, BALL, SCORE), game_of(host)->tally);
}

static void after_a_crash_the_owners_publish_their_entities_again(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct match *match = fleet->match;
	/* An id that is not its owner's to spawn, except after a crash. */
	tickrelay_give(world->players[1]->client, TICKRELAY_ENTITY_ID(1, 1), 2);
	arena_settle(match);
	struct things before = {0};
	things_copy(&before, &audit_model(match)->things);
	node_crash(match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(5));
	assert_int_equal(audit_model(match)->things.count, 0);
	world_run(world, SECONDS(2));
	arena_settle(match);
	for (unsigned i = 0; i < PLAYERS; i++)
		assert_int_equal(game_of(world->players[i])->events[TICKRELAY_EVENT_EMPTIED], 1);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_room_holds(match, &before);

	world_run(world, REPUBLISH_US);
	struct player *player = world->players[!arena_host(match)->seat];
	game_spawn(player, BALL + 1, player->seat, 0);
	arena_settle(match);
	assert_int_equal(game_of(player)->faults[FAULT_FORBIDDEN], 1);
}

static void what_nobody_publishes_after_a_crash_is_gone_for_everyone(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_on_fleet(world);
	struct player *absent = world->players[!arena_host(fleet->match)->seat];
	struct player *witness = world->players[PLAYERS - 1];
	assert_non_null(game_find(witness, avatar_of(absent->seat)));
	absent->closed = true;
	node_crash(fleet->match->owner);
	world_run(world, SECONDS(5));
	arena_settle(fleet->match);
	assert_null(game_find(witness, avatar_of(absent->seat)));
	assert_non_null(game_find(witness, avatar_of(witness->seat)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_SCENARIO(drains_keep_entities_cells_and_host_and_the_games_notice_nothing),
		STATE_SCENARIO(the_host_s_writes_go_on_through_drains),
		STATE_SCENARIO(after_a_crash_the_owners_publish_their_entities_again),
		STATE_SCENARIO(what_nobody_publishes_after_a_crash_is_gone_for_everyone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
