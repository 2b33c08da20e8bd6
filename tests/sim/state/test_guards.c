/* Edits that the relay refuses, and honest ones that it must not. */
#include <math.h>

#include "tests/sim/state/fixture.h"

/* One wall cell, from 500 to 510 on both axes. */
enum { WALL_CELL = 10, WALL_SIDE = 100, WALL_BIT = 50 * WALL_SIDE + 50, SPEED = 50 };

static const struct point START = {495, 505};

static struct schema guarded_schema(void)
{
	static const uint8_t blocked[WALL_SIDE * WALL_SIDE / 8] = {[WALL_BIT / 8] =
									   1 << WALL_BIT % 8};
	struct schema schema = fixture_schema();
	schema.max_speed = SPEED;
	schema.walls = (struct walls){WALL_CELL, WALL_SIDE, WALL_SIDE, blocked};
	return schema;
}

/* Two players with avatars beside the wall, who have saved up all the movement that they can. */
static struct match *open_with(struct world *world, const struct room_settings *settings,
			       struct schema schema)
{
	struct room_settings plain = fixture_settings();
	struct match *match = fixture_open(world, settings ?: &plain, &schema, 2);
	for (unsigned i = 0; i < 2; i++)
		fixture_spawn(world->players[i], 0, START, 0);
	world_run(world, SECONDS(5));
	return match;
}

static struct match *open_guarded(struct world *world, const struct room_settings *settings)
{
	return open_with(world, settings, guarded_schema());
}

static const struct room_event *last_violation(const struct match *match)
{
	const struct room_event *last = NULL, *next;
	for (unsigned i = 0; (next = match_find_event(match, EVENT_VIOLATION, i)); i++)
		last = next;
	return last;
}

/* The edit just made is refused, put right at its sender, and shown to nobody else. It is
 * reported, unless an honest player could have made it. */
static void assert_refused(struct player *cheat, enum fault fault, uint32_t id,
			   const char *property)
{
	struct match *match = cheat->match;
	struct game *game = game_of(cheat),
		    *bystander = game_of(match->world->players[!cheat->seat]);
	unsigned refusals = game->events[TICKRELAY_EVENT_REFUSED];
	uint64_t shown = bystander->wire.update_bytes;
	const struct room_event *earlier = last_violation(match);
	world_run(match->world, MS(1500));
	fixture_settle(match);
	assert_int_equal(game->events[TICKRELAY_EVENT_REFUSED], refusals + 1);
	assert_int_equal(game->last_refusal.fault, fault);
	assert_int_equal(game->last_refusal.entity, id);
	assert_int_equal(game->last_refusal.properties,
			 *property ? 1U << tickrelay_find_property(cheat->client, property) : 0);
	assert_int_equal(bystander->wire.update_bytes, shown);

	const struct room_event *event = last_violation(match);
	assert_int_equal(event == earlier, fault == FAULT_TOO_MANY);
	if (event == earlier)
		return;
	assert_int_equal(event->seats[0], cheat->seat);
	assert_int_equal(event->message.fault, fault);
	assert_int_equal(event->message.entity, id);
	assert_string_equal(event->text, property);
}

static void a_value_out_of_range_is_refused_with_all_of_its_edit(void **state)
{
	struct world *world = *state;
	open_guarded(world, NULL);
	struct player *cheat = world->players[0];
	fixture_move(cheat, avatar_of(0), (struct point){START.x - 1, START.y});
	fixture_set(cheat, avatar_of(0), HEALTH, 101);
	assert_refused(cheat, FAULT_OUT_OF_RANGE, avatar_of(0), "health");
	assert_int_equal(fixture_get(cheat, avatar_of(0), POSITION), START.x);
	static const double BAD[] = {NAN, INFINITY, -0.5};
	for (unsigned i = 0; i < 3; i++) {
		fixture_move(cheat, avatar_of(0), (struct point){START.x, BAD[i]});
		assert_refused(cheat, FAULT_OUT_OF_RANGE, avatar_of(0), "position");
	}
}

static void what_belongs_to_another_party_is_refused(void **state)
{
	struct world *world = *state;
	open_guarded(world, NULL);
	struct player *cheat = world->players[0];
	fixture_set(cheat, avatar_of(1), HEALTH, 1);
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(1), "health");
	fixture_set(cheat, avatar_of(0), SCORE, 1);
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(0), "score");
	fixture_set(cheat, avatar_of(0), RANK, 1);
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(0), "rank");
	game_remove(cheat, avatar_of(1));
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(1), "");
	tickrelay_give(cheat->client, avatar_of(1), 0);
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(1), "");
	game_spawn(cheat, avatar_of(1) + 1, 0, 0);
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(1) + 1, "");
	game_spawn(cheat, avatar_of(0) + 1, 1, 0);
	assert_refused(cheat, FAULT_FORBIDDEN, avatar_of(0) + 1, "");
}

static void a_leap_is_refused_however_long_the_wait_before_it(void **state)
{
	struct world *world = *state;
	struct match *match = open_guarded(world, NULL);
	struct player *cheat = world->players[0];
	fixture_move(cheat, avatar_of(0), (struct point){START.x - 1.2 * SPEED, START.y});
	assert_refused(cheat, FAULT_TOO_FAST, avatar_of(0), "position");
	fixture_move(cheat, avatar_of(0), (struct point){START.x - 0.95 * SPEED, START.y});
	fixture_settle(match);
	assert_int_equal(world->counters.edits_refused, 1);
}

static void sprint(struct player *player)
{
	double x = fixture_get(player, avatar_of(0), POSITION);
	fixture_move(player, avatar_of(0), (struct point){x - 2.0 * SPEED / FIXTURE_HZ, START.y});
}

static void a_sprinter_is_held_to_the_limit_and_reported_once_a_second(void **state)
{
	struct world *world = *state;
	struct match *match = open_guarded(world, NULL);
	game_of(world->players[0])->play = sprint;
	world_run(world, SECONDS(6));
	game_of(world->players[0])->play = NULL;
	world_run(world, SECONDS(2));
	fixture_settle(match);
	assert_in_range(START.x - fixture_get(world->players[0], avatar_of(0), POSITION), SPEED,
			(6 + 1.1) * SPEED);
	unsigned events = 0, counted = 0;
	for (const struct room_event *event;
	     (event = match_find_event(match, EVENT_VIOLATION, events)); events++)
		counted += event->message.count;
	assert_in_range(events, 4, 7);
	assert_true(counted > 2 * events);
	assert_int_equal(counted, world->counters.edits_refused);
}

static void a_move_into_or_through_a_wall_is_refused(void **state)
{
	struct world *world = *state;
	open_guarded(world, NULL);
	struct player *cheat = world->players[0];
	static const struct point ENDS[] = {{501, 505}, {515, 505}, {512, 502}};
	for (unsigned i = 0; i < 3; i++) {
		fixture_move(cheat, avatar_of(0), ENDS[i]);
		assert_refused(cheat, FAULT_BLOCKED, avatar_of(0), "position");
	}
	uint32_t id = fixture_spawn(cheat, 1, ENDS[0], 0);
	assert_refused(cheat, FAULT_BLOCKED, id, "position");
}

static void an_authority_and_the_host_s_own_entities_move_freely(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fixture_settings();
	settings.host = 1;
	struct match *match = open_guarded(world, &settings);
	struct player *host = fixture_host(match),
		      *referee = fixture_late_joiner(match, ROLE_AUTHORITY);
	game_spawn(host, BALL, TICKRELAY_OWNER_HOST, 0);
	fixture_move(host, BALL, START);
	fixture_settle(match);
	fixture_move(host, BALL, (struct point){900, START.y});
	fixture_move(referee, avatar_of(!host->seat), (struct point){800, START.y});
	fixture_settle(match);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_int_equal(fixture_get(referee, BALL, POSITION), 900);
	assert_int_equal(fixture_get(host, avatar_of(!host->seat), POSITION), 800);

	fixture_move(host, avatar_of(host->seat), (struct point){100, START.y});
	assert_refused(host, FAULT_TOO_FAST, avatar_of(host->seat), "position");
}

static const struct point FAR = {100, 100};

static void remove_avatar(struct player *remover, uint16_t seat)
{
	assert_int_equal(game_remove(remover, avatar_of(seat)), TICKRELAY_OK);
	fixture_settle(remover->match);
}

static void assert_spawns(struct player *spawner, uint16_t seat, struct point at)
{
	assert_int_equal(game_spawn(spawner, avatar_of(seat), seat, 0), TICKRELAY_OK);
	fixture_move(spawner, avatar_of(seat), at);
	fixture_settle(spawner->match);
	assert_int_equal(fixture_get(spawner, avatar_of(seat), POSITION), at.x);
}

static void spawning_a_removed_avatar_is_a_move(void **state)
{
	struct world *world = *state;
	open_guarded(world, NULL);
	struct player *cheat = world->players[0];
	remove_avatar(cheat, 0);
	assert_refused(cheat, FAULT_TOO_FAST, fixture_spawn(cheat, 0, FAR, 0), "position");
	assert_refused(cheat, FAULT_BLOCKED, fixture_spawn(cheat, 0, (struct point){515, 505}, 0),
		       "position");
	/* With no position it would be at zeros. */
	game_spawn(cheat, avatar_of(0), 0, 0);
	assert_refused(cheat, FAULT_TOO_FAST, avatar_of(0), "position");
	assert_spawns(cheat, 0, (struct point){START.x - 0.9 * SPEED, START.y});
}

static void hop(struct player *player)
{
	const struct test_entity *avatar =
		entity_list_find(&audit_model(player->match)->entities, avatar_of(0));
	double *x = player->observations;
	if (avatar)
		*x = test_entity_position(game_schema(player), avatar).x;
	game_remove(player, avatar_of(0));
	fixture_spawn(player, 0, (struct point){*x - 0.2 * SPEED, START.y}, 0);
}

static void spawning_again_earns_no_movement(void **state)
{
	struct world *world = *state;
	open_guarded(world, NULL);
	double x = START.x;
	world->players[0]->observations = &x;
	game_of(world->players[0])->play = hop;
	world_run(world, SECONDS(4));
	world->players[0]->observations = NULL;
	assert_in_range(START.x - x, SPEED, (4 + 1.1) * SPEED);
}

static void a_removed_avatar_is_remembered_for_as_long_as_its_holder(void **state)
{
	struct world *world = *state;
	struct match *match = open_guarded(world, NULL);
	struct fleet *fleet = fleet_start(match, 3);
	struct player *cheat = world->players[0], *friend = world->players[1];
	fleet_drain(fleet, &world->nodes[1]);
	world_run(world, SECONDS(2));
	tickrelay_give(cheat->client, avatar_of(0), friend->seat);
	fixture_settle(match);
	remove_avatar(friend, 0);
	player_restart(cheat, false);
	fleet_drain(fleet, &world->nodes[2]);
	world_run(world, SECONDS(2));
	fixture_settle(match);
	assert_int_equal(fleet->drains, 2);
	assert_refused(cheat, FAULT_TOO_FAST, fixture_spawn(cheat, 0, FAR, 0), "position");

	cheat->evicted = true;
	assert_int_equal(match_add_seat(match, "next", ROLE_PLAYER, 0), 0);
	struct player *next = game_join(match, 0, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	fixture_settle(match);
	assert_spawns(next, 0, FAR);
}

static void the_schema_can_let_avatars_respawn_anywhere_but_in_a_wall(void **state)
{
	struct world *world = *state;
	struct schema schema = guarded_schema();
	schema.respawns_anywhere = true;
	struct fleet *fleet = fleet_start(open_with(world, NULL, schema), 2);
	struct player *player = world->players[0];
	fleet_drain(fleet, &world->nodes[1]);
	world_run(world, SECONDS(2));
	remove_avatar(player, 0);
	assert_refused(player, FAULT_BLOCKED, fixture_spawn(player, 0, (struct point){505, 505}, 0),
		       "position");
	assert_spawns(player, 0, FAR);
}

static void an_authority_and_the_host_place_the_avatars_of_others_freely(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fixture_settings();
	struct schema schema = guarded_schema();
	settings.host = 1;
	schema.properties[POSITION].writers |= PARTY_HOST;
	struct match *match = open_with(world, &settings, schema);
	struct player *host = fixture_host(match),
		      *referee = fixture_late_joiner(match, ROLE_AUTHORITY);
	remove_avatar(host, !host->seat);
	assert_spawns(host, !host->seat, FAR);
	remove_avatar(referee, host->seat);
	assert_refused(host, FAULT_TOO_FAST, fixture_spawn(host, 0, FAR, 0), "position");
	assert_spawns(referee, host->seat, FAR);
}

/* Laps of the wall at full speed, so close that a line between two ticks' places cuts corners. */
static void run_laps(struct player *player)
{
	const double low = 499.9, side = WALL_CELL + 0.2;
	double run = fmod((double)player->match->world->now_us * SPEED / US_PER_S, 4 * side);
	double x = fmin(run, side) - fmin(fmax(run - 2 * side, 0), side);
	double y = fmin(fmax(run - side, 0), side) - fmax(run - 3 * side, 0);
	struct point to = {low + x, low + y};
	if (game_find(player, avatar_of(player->seat) + 1))
		fixture_move(player, avatar_of(player->seat) + 1, to);
	else
		fixture_spawn(player, 1, to, 0);
}

static void honest_laps_at_full_speed_are_never_refused_on_a_bad_link(void **state)
{
	struct world *world = *state;
	struct match *match = open_guarded(world, NULL);
	struct player *unlucky = world->players[1];
	unlucky->up.impairment = unlucky->down.impairment = (struct impairment){
		.delay_us = 50000, .jitter_us = 100000, .loss = 0.2, .duplication = 0.1};
	for (unsigned i = 0; i < 2; i++)
		game_of(world->players[i])->play = run_laps;
	for (unsigned outage = 0; outage < 12; outage++) {
		world_run(world, SECONDS(10));
		player_cut_off(unlucky, MS(400));
	}
	for (unsigned i = 0; i < 2; i++)
		game_of(world->players[i])->play = NULL;
	fixture_settle(match);
	assert_int_equal(world->counters.edits_refused, 0);
	assert_true(world->counters.edits > 2 * 100 * FIXTURE_HZ);
}

static void a_seat_s_quota_and_the_room_s_are_kept_and_freed_by_removal(void **state)
{
	struct world *world = *state;
	struct room_settings settings = fixture_settings();
	settings.entities = 5;
	settings.entities_per_seat = 3;
	struct match *match = open_guarded(world, &settings);
	struct player *first = world->players[0], *second = world->players[1];
	uint32_t spare = fixture_spawn(first, 1, START, 0);
	fixture_spawn(first, 2, START, 0);
	world_run(world, SECONDS(1));
	assert_refused(first, FAULT_TOO_MANY, fixture_spawn(first, 3, START, 0), "");
	tickrelay_give(second->client, avatar_of(1), first->seat);
	assert_refused(second, FAULT_TOO_MANY, avatar_of(1), "");
	fixture_spawn(second, 1, START, 0);
	world_run(world, SECONDS(1));
	assert_refused(second, FAULT_TOO_MANY, fixture_spawn(second, 2, START, 0), "");

	game_remove(first, spare);
	fixture_settle(match);
	uint32_t last = fixture_spawn(second, 2, START, 0);
	fixture_settle(match);
	assert_non_null(game_find(first, last));
}

static void malformed_edits_are_refused_and_those_after_them_are_taken(void **state)
{
	static const struct {
		uint8_t kind, fault, size, body[48];
	} EDITS[] = {
		{EDIT_WRITE, FAULT_MALFORMED, 3, {0, 0, 1}},
		{EDIT_WRITE, FAULT_MALFORMED, 5, {0, 0, 1, 0, 1 << HEALTH}},
		{EDIT_WRITE, FAULT_MALFORMED, 6, {0, 0, 1, 0, 1 << (RANK + 1), 1}},
		{EDIT_WRITE, FAULT_MALFORMED, 47, {0, 0, 1, 0, 1 << HAND, 41}},
		{EDIT_SPAWN, FAULT_MALFORMED, 8, {0}},
		{EDIT_SPAWN, FAULT_MALFORMED, 6, {9, 0, 1, 0}},
		{EDIT_GIVE, FAULT_MALFORMED, 5, {0, 0, 1, 0, 1}},
		{EDIT_REMOVE, FAULT_MALFORMED, 0, {0}},
		{EDIT_SPAWN, FAULT_EXISTS, 8, {0, 0, 1, 0}},
		{EDIT_WRITE, FAULT_NO_SUCH_ENTITY, 6, {9, 0, 1, 0, 1 << HEALTH, 1}},
	};
	struct world *world = *state;
	struct match *match = open_guarded(world, NULL);
	struct player *cheat = world->players[0];
	for (unsigned i = 0; i < sizeof EDITS / sizeof *EDITS; i++) {
		assert_true(game_forge(cheat, EDITS[i].kind,
				       (struct bytes){EDITS[i].body, EDITS[i].size}));
		fixture_set(cheat, avatar_of(0), HEALTH, 10 + i);
		fixture_settle(match);
		assert_int_equal(world->counters.edits_refused, i + 1);
		assert_int_equal(game_of(cheat)->events[TICKRELAY_EVENT_REFUSED], i + 1);
		assert_int_equal(game_of(cheat)->last_refusal.fault, EDITS[i].fault);
		assert_int_equal(fixture_get(world->players[1], avatar_of(0), HEALTH), 10 + i);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_SCENARIO(a_value_out_of_range_is_refused_with_all_of_its_edit),
		STATE_SCENARIO(what_belongs_to_another_party_is_refused),
		STATE_SCENARIO(a_leap_is_refused_however_long_the_wait_before_it),
		STATE_SCENARIO(a_sprinter_is_held_to_the_limit_and_reported_once_a_second),
		STATE_SCENARIO(a_move_into_or_through_a_wall_is_refused),
		STATE_SCENARIO(an_authority_and_the_host_s_own_entities_move_freely),
		STATE_SCENARIO(spawning_a_removed_avatar_is_a_move),
		STATE_SCENARIO(spawning_again_earns_no_movement),
		STATE_SCENARIO(a_removed_avatar_is_remembered_for_as_long_as_its_holder),
		STATE_SCENARIO(the_schema_can_let_avatars_respawn_anywhere_but_in_a_wall),
		STATE_SCENARIO(an_authority_and_the_host_place_the_avatars_of_others_freely),
		STATE_SCENARIO(honest_laps_at_full_speed_are_never_refused_on_a_bad_link),
		STATE_SCENARIO(a_seat_s_quota_and_the_room_s_are_kept_and_freed_by_removal),
		STATE_SCENARIO(malformed_edits_are_refused_and_those_after_them_are_taken),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
