/* What each seat is sent, and when. */
#include "tests/sim/state/fixture.h"

static const struct point MIDDLE = {550, 550};

static void a_still_room_costs_only_heads_and_a_change_only_itself(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 4);
	for (unsigned i = 0; i < 4; i++)
		fixture_spawn(world->players[i], 0, MIDDLE, 0);
	fixture_settle(match);
	world_run(world, SECONDS(1));
	struct traffic *wire = &game_of(world->players[1])->wire;
	*wire = (struct traffic){0};
	world_run(world, SECONDS(5));
	assert_int_equal(wire->datagrams, 5 * FIXTURE_HZ);
	assert_int_equal(wire->bytes,
			 wire->datagrams * (PARTS_OFFSET + part_bytes(sizeof(struct state_head)) +
					    TAG_BYTES));

	fixture_set(world->players[0], avatar_of(0), HEALTH, 42);
	world_run(world, SECONDS(2));
	assert_int_equal(fixture_get(world->players[1], avatar_of(0), HEALTH), 42);
	assert_int_equal(wire->properties, 1 << HEALTH);
	/* Id, mask and value, once. */
	assert_int_equal(wire->update_bytes, part_bytes(4 + 1 + 1));
}

static void a_newcomer_gets_the_present_and_not_the_past(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 1);
	struct player *old = world->players[0];
	uint32_t near = fixture_spawn(old, 0, MIDDLE, 0);
	uint32_t far = fixture_spawn(old, 1, (struct point){50, 50}, 0);
	uint32_t global = fixture_spawn(old, 2, (struct point){50, 50}, TICKRELAY_GLOBAL);
	for (unsigned health = 1; health <= 100; health++) {
		fixture_set(old, near, HEALTH, health);
		world_run(world, FIXTURE_TICK_US);
	}
	struct player *newcomer = fixture_late_joiner(match, ROLE_PLAYER);
	assert_non_null(game_find(newcomer, global));
	assert_null(game_find(newcomer, near));
	fixture_spawn(newcomer, 0, (struct point){699, 400}, 0);
	fixture_settle(match);
	assert_int_equal(fixture_get(newcomer, near, HEALTH), 100);
	assert_null(game_find(newcomer, far));
	assert_int_equal(game_of(newcomer)->events[TICKRELAY_EVENT_ENTER], 2);
	assert_int_equal(game_of(newcomer)->events[TICKRELAY_EVENT_CHANGE], 0);
	assert_int_equal(game_of(fixture_late_joiner(match, ROLE_SPECTATOR))->mirror.count, 4);
}

static void pace(struct player *player, double from_x, double to_x)
{
	for (unsigned step = 0; step < 20; step++) {
		fixture_move(player, avatar_of(player->seat),
			     (struct point){step % 2 ? to_x : from_x, MIDDLE.y});
		world_run(player->match->world, MS(150));
	}
	fixture_settle(player->match);
}

static void pacing_across_a_border_does_not_flap_for_either_side(void **state)
{
	struct world *world = *state;
	fixture_open_plain(world, 2);
	struct player *walker = world->players[1];
	fixture_spawn(world->players[0], 0, MIDDLE, 0);
	fixture_spawn(walker, 0, (struct point){690, MIDDLE.y}, 0);
	static const struct {
		double from_x, to_x;
		unsigned enters, leaves;
	} WALKS[] = {{690, 712.5, 1, 0}, {713, 687.5, 1, 1}, {687, 712, 2, 1}};
	for (unsigned walk = 0; walk < 3; walk++) {
		pace(walker, WALKS[walk].from_x, WALKS[walk].to_x);
		for (unsigned i = 0; i < 2; i++) {
			const struct game *game = game_of(world->players[i]);
			assert_int_equal(game->events[TICKRELAY_EVENT_ENTER], WALKS[walk].enters);
			assert_int_equal(game->events[TICKRELAY_EVENT_LEAVE], WALKS[walk].leaves);
			assert_false(game->last_leave.removed);
		}
	}
	game_remove(walker, avatar_of(1));
	fixture_settle(walker->match);
	assert_true(game_of(world->players[0])->last_leave.removed);
}

static void keep_a_secret(struct world *world, bool encrypt)
{
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	settings.encrypt = encrypt;
	struct match *match = fixture_open(world, &settings, &schema, 2);
	/* With a standby, seats are sent checkpoints too. */
	struct fleet *fleet = fleet_start(match, 2);
	struct player *spectator = fixture_late_joiner(match, ROLE_SPECTATOR);
	struct player *referee = fixture_late_joiner(match, ROLE_AUTHORITY);
	fixture_spawn(world->players[1], 0, MIDDLE, 0);
	fixture_set_canary(world->players[0], fixture_spawn(world->players[0], 0, MIDDLE, 0), HAND);
	world_run(world, SECONDS(10));
	fleet_drain(fleet, &world->nodes[1]);
	world_run(world, SECONDS(10));
	fixture_settle(match);
	assert_non_null(game_find(world->players[1], avatar_of(0)));
	assert_int_equal(game_of(world->players[1])->wire.canaries, 0);
	assert_int_equal(game_of(spectator)->wire.canaries, 0);
	assert_int_equal(game_of(spectator)->wire.bare_canaries, 0);
	assert_int_not_equal(game_of(referee)->wire.canaries, 0);
	assert_int_equal(game_of(referee)->wire.bare_canaries == 0, encrypt);
}

static void a_secret_is_in_no_byte_to_those_who_may_not_read_it(void **state)
{
	keep_a_secret(*state, false);
}

static void an_encrypted_room_hides_a_secret_from_the_network_too(void **state)
{
	keep_a_secret(*state, true);
}

static void a_hand_over_moves_the_rights_and_the_secrets(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 2);
	struct player *giver = world->players[0], *taker = world->players[1];
	fixture_spawn(giver, 0, MIDDLE, 0);
	uint32_t chest = fixture_spawn(giver, 1, MIDDLE, 0);
	fixture_set_canary(giver, chest, HAND);
	fixture_settle(match);
	assert_null(game_find(taker, chest));

	assert_int_equal(tickrelay_give(giver->client, chest, taker->seat), TICKRELAY_OK);
	fixture_settle(match);
	assert_int_equal(game_find(taker, chest)->sizes[HAND], strlen(CANARY));
	assert_int_equal(game_find(giver, chest)->sizes[HAND], 0);
	fixture_set(taker, chest, HEALTH, 5);
	fixture_settle(match);
	fixture_set(giver, chest, HEALTH, 6);
	fixture_settle(match);
	assert_int_equal(game_of(giver)->faults[FAULT_FORBIDDEN], 1);
	assert_int_equal(fixture_get(giver, chest, HEALTH), 5);
}

static void a_leaver_takes_its_entities_but_for_those_that_outlive_it(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 2);
	struct player *leaver = world->players[0], *stayer = world->players[1];
	fixture_spawn(stayer, 0, MIDDLE, 0);
	fixture_spawn(leaver, 0, MIDDLE, 0);
	uint32_t house = fixture_spawn(leaver, 1, MIDDLE, TICKRELAY_OUTLIVES);
	fixture_settle(match);
	player_cut_off(leaver, SECONDS(8));
	world_run(world, SECONDS(7));
	assert_non_null(game_find(stayer, avatar_of(0)));
	fixture_settle(match);

	player_leave(leaver);
	fixture_settle(match);
	assert_null(game_find(stayer, avatar_of(0)));
	assert_int_equal(game_find(stayer, house)->owner, OWNER_HOST);
}

static void glide(struct player *player)
{
	double x = fixture_get(player, avatar_of(0), POSITION);
	fixture_move(player, avatar_of(0), (struct point){x + 1, MIDDLE.y});
}

static double drawn_x(const struct player *player)
{
	float position[3];
	assert_true(tickrelay_interpolate(player->client, avatar_of(0), player_clock(player),
					  position));
	return position[0];
}

static void a_steady_walk_is_drawn_smoothly_through_loss_and_ends_where_it_stopped(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 1);
	struct player *walker = world->players[0],
		      *watcher = fixture_late_joiner(match, ROLE_SPECTATOR);
	fixture_spawn(walker, 0, MIDDLE, 0);
	watcher->down.impairment.jitter_us = 10000;
	watcher->down.impairment.loss = 0.03;
	game_of(walker)->play = glide;
	world_run(world, SECONDS(2));
	/* It moves by 1 a tick, and is drawn five times a tick. */
	unsigned uneven = 0;
	for (unsigned frame = 0; frame < 1000; frame++) {
		double before = drawn_x(watcher);
		world_run(world, FIXTURE_TICK_US / 5);
		double step = drawn_x(watcher) - before;
		assert_true(step >= 0 && step < 1);
		uneven += step < 0.1 || step > 0.3;
	}
	assert_in_range(uneven, 0, 20);
	game_of(walker)->play = NULL;
	world_run(world, SECONDS(1));
	assert_true(drawn_x(watcher) == fixture_get(walker, avatar_of(0), POSITION));
}

static void events_that_are_read_late_merge_and_still_tell_the_whole_story(void **state)
{
	struct world *world = *state;
	struct match *match = fixture_open_plain(world, 1);
	struct player *busy = world->players[0], *late = fixture_late_joiner(match, ROLE_SPECTATOR);
	uint32_t changed = fixture_spawn(busy, 1, MIDDLE, 0),
		 reborn = fixture_spawn(busy, 2, MIDDLE, 0);
	fixture_settle(match);
	void (*act)(struct player *) = late->act;
	late->act = NULL;
	late->ignores_events = true;
	for (unsigned round = 1; round <= 10; round++) {
		fixture_set(busy, changed, HEALTH, round);
		game_remove(busy, reborn);
		uint32_t brief = fixture_spawn(busy, 3, MIDDLE, 0);
		world_run(world, MS(300));
		game_remove(busy, brief);
		fixture_spawn(busy, 2, MIDDLE, 0);
		world_run(world, MS(300));
	}
	late->ignores_events = false;
	late->act = act;
	fixture_settle(match);
	const unsigned *events = game_of(late)->events;
	assert_int_equal(events[TICKRELAY_EVENT_CHANGE], 1);
	assert_int_equal(events[TICKRELAY_EVENT_LEAVE], 1);
	assert_int_equal(events[TICKRELAY_EVENT_ENTER], 2 + 1);
}

enum { CROWD = 120, CROWD_BYTES_PER_S = 8192, CROWD_SECONDS = 10 };

/* The higher its number, the further from the middle. */
static struct point place_in_crowd(unsigned number, unsigned step)
{
	return (struct point){MIDDLE.x + number, MIDDLE.y + number + step % 64 / 64.0};
}

static void stir_crowd(struct player *player)
{
	for (unsigned number = 1; number <= CROWD; number++)
		fixture_move(player, TICKRELAY_ENTITY_ID(player->seat, number),
			     place_in_crowd(number, player_info(player).tick));
}

static unsigned changes_among(struct player *watcher, const struct player *owner, unsigned first)
{
	unsigned changes = 0;
	for (unsigned number = first; number < first + CROWD / 4; number++)
		changes += game_find(watcher, TICKRELAY_ENTITY_ID(owner->seat, number))->changes;
	return changes;
}

static void in_a_crowd_the_nearest_go_first_within_the_budget_and_none_starves(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	settings.view_bytes_per_s = CROWD_BYTES_PER_S;
	settings.input_bytes_per_s = 262144;
	struct match *match = fixture_open(world, &settings, &schema, 1);
	struct player *watcher = world->players[0],
		      *owner = fixture_late_joiner(match, ROLE_AUTHORITY);
	fixture_spawn(watcher, 0, MIDDLE, 0);
	for (unsigned number = CROWD; number; number--)
		fixture_spawn(owner, (uint16_t)number, place_in_crowd(number, 0), 0);
	fixture_settle(match);
	game_of(owner)->play = stir_crowd;
	world_run(world, SECONDS(2));
	struct game *game = game_of(watcher);
	game->wire = (struct traffic){0};
	for_each_entity(entity, &game->mirror) entity->changes = entity->longest_wait_us = 0;
	world_run(world, SECONDS(CROWD_SECONDS));

	unsigned near = changes_among(watcher, owner, 1);
	unsigned far = changes_among(watcher, owner, CROWD - CROWD / 4 + 1);
	uint64_t wait_us = 0;
	for_each_entity(entity, &game->mirror) if (entity->id != avatar_of(0)) wait_us =
		max(wait_us, max(entity->longest_wait_us, world->now_us - entity->changed_us));
	print_message("# changes: %u near, %u far; longest wait: %u ms; %u bytes a second\n", near,
		      far, (unsigned)(wait_us / US_PER_MS),
		      (unsigned)(game->wire.update_bytes / CROWD_SECONDS));
	assert_in_range(game->wire.update_bytes, CROWD_BYTES_PER_S * CROWD_SECONDS * 8 / 10,
			CROWD_BYTES_PER_S * CROWD_SECONDS + DATAGRAM_BYTES_MAX);
	assert_true(near > far * 3 / 2);
	assert_in_range(wait_us, 0, SECONDS(1));
	game_of(owner)->play = NULL;
	fixture_settle(match);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_SCENARIO(a_still_room_costs_only_heads_and_a_change_only_itself),
		STATE_SCENARIO(a_newcomer_gets_the_present_and_not_the_past),
		STATE_SCENARIO(pacing_across_a_border_does_not_flap_for_either_side),
		STATE_SCENARIO(a_secret_is_in_no_byte_to_those_who_may_not_read_it),
		STATE_SCENARIO(an_encrypted_room_hides_a_secret_from_the_network_too),
		STATE_SCENARIO(a_hand_over_moves_the_rights_and_the_secrets),
		STATE_SCENARIO(a_leaver_takes_its_entities_but_for_those_that_outlive_it),
		STATE_SCENARIO(
			a_steady_walk_is_drawn_smoothly_through_loss_and_ends_where_it_stopped),
		STATE_SCENARIO(events_that_are_read_late_merge_and_still_tell_the_whole_story),
		STATE_SCENARIO(in_a_crowd_the_nearest_go_first_within_the_budget_and_none_starves),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
