/* What physics games need: kinds, precision, rotations, jumps, take-overs, ticks and commands. */
#include <math.h>

#include "protocol/quantize.h"
#include "tests/sim/state/fixture.h"

enum { PLACE, ROTATION, HEADING, LABEL, COMMANDS, APPLIED, WALK };
enum { CRATE, BODY, SCOREBOARD };

static const double CENTIMETRE = 0.01, DEGREE = M_PI / 180;

static struct schema physics_schema(void)
{
	struct schema schema = {
		.count = WALK + 1,
		.position = PLACE,
		.spawners = PARTY_EVERYONE,
		.properties = {{"position", TYPE_FIXED, PARTY_OWNER, PARTY_EVERYONE, 3, -500, 500},
			       {"rotation", TYPE_QUATERNION, PARTY_OWNER, PARTY_EVERYONE, 4, -1, 1},
			       {"heading", TYPE_ANGLE, PARTY_OWNER, PARTY_EVERYONE, 1, -4, 4},
			       {"label", TYPE_STRING, PARTY_OWNER, PARTY_EVERYONE, 8, 0, 0},
			       {"commands", TYPE_BYTES, PARTY_OWNER, PARTY_HOST, 200, 0, 0},
			       {"commands_applied", TYPE_U16, PARTY_HOST, PARTY_OWNER, 1, 0,
				UINT16_MAX},
			       {"walk", TYPE_U32, PARTY_HOST, PARTY_EVERYONE, 1, 0, UINT32_MAX}},
		.kind_count = 3,
		.kinds = {{"crate", PARTY_EVERYONE, TAKE_FROM_HOST,
			   1 << PLACE | 1 << ROTATION | 1 << HEADING},
			  {"body", PARTY_EVERYONE, TAKE_NEVER,
			   1 << COMMANDS | 1 << APPLIED | 1 << WALK},
			  {"scoreboard", PARTY_HOST, TAKE_NEVER, 1 << LABEL}}};
	for (unsigned i = PLACE; i <= HEADING; i++)
		assert_true(quantization_choose(&schema.properties[i], i ? DEGREE : CENTIMETRE));
	return schema;
}

struct table {
	struct match *match;
	struct player *host, *guest, *other;
};

static struct table open_with(struct world *world, struct schema schema)
{
	struct room_settings settings = fixture_settings();
	struct behaviour behaviour = {.takes_ticks = true};
	settings.host = 1;
	struct match *match = audit_start(world, &settings, &schema, 3)->match;
	for (uint16_t seat = 0; seat < 3; seat++)
		game_join(match, seat, &behaviour, &CLEAN_LINK);
	RUN_UNTIL(world, fixture_host(match), SECONDS(10));
	struct player *host = fixture_host(match);
	assert_int_equal(game_spawn(host, BALL, TICKRELAY_OWNER_HOST, 0), TICKRELAY_OK);
	fixture_settle(match);
	return (struct table){match, host, world->players[(host->seat + 1) % 3],
			      world->players[(host->seat + 2) % 3]};
}

static void set(struct player *player, unsigned property, const float elements[4])
{
	size_t size = game_schema(player)->properties[property].length * sizeof *elements;
	assert_int_equal(
		game_set(player, BALL, property, (struct bytes){(const uint8_t *)elements, size}),
		TICKRELAY_OK);
}

static float drawn(const struct player *player, int property, unsigned index)
{
	float elements[4];
	uint64_t now_us = player->match->world->now_us + player->clock_offset_us;
	assert_true(tickrelay_interpolate_property(player->client, BALL, property, now_us, elements,
						   4));
	return elements[index];
}

static uint64_t bytes_of_a_tumbling_crate(struct schema schema)
{
	struct world *world = world_new(1);
	struct table table = open_with(world, schema);
	uint64_t before = game_of(table.guest)->wire.update_bytes;
	for (unsigned tick = 1; tick <= 100; tick++) {
		float turn = (float)tick / 10;
		set(table.host, PLACE, (float[4]){turn, -turn, 400});
		set(table.host, ROTATION, (float[4]){sinf(turn), 0, 0, cosf(turn)});
		world_run(world, 2 * (uint64_t)FIXTURE_TICK_US);
	}
	fixture_settle(table.match);
	uint64_t bytes = game_of(table.guest)->wire.update_bytes - before;
	audit_end(world);
	world_free(world);
	return bytes / 100;
}

static void a_body_takes_at_most_three_fifths_of_the_bytes_of_floats(void **state)
{
	(void)state;
	struct schema floats = physics_schema();
	for (unsigned i = PLACE; i <= ROTATION; i++) {
		floats.properties[i].type = TYPE_F32;
		floats.properties[i].quantization.step = 0;
	}
	uint64_t plain = bytes_of_a_tumbling_crate(floats);
	uint64_t packed = bytes_of_a_tumbling_crate(physics_schema());
	print_message("# %u bytes an update, and %u as floats\n", (unsigned)packed,
		      (unsigned)plain);
	assert_in_range(100 * packed, 1, 60 * plain);
}

static void a_rotation_is_within_its_precision(void **state)
{
	struct world *world = *state;
	struct property property = physics_schema().properties[ROTATION];
	for (unsigned round = 0; round < 100000; round++) {
		float given[4];
		uint8_t value[8];
		double dot = 0, norm = 0, packed_norm = 0;
		for (unsigned i = 0; i < 4; i++)
			given[i] =
				(float)random_between(&world->random, round % 2 ? 0 : 1990, 2000) -
				1000.5F;
		assert_true(quantize(&property, given, value) &&
			    property_is_in_range(&property, value));
		for (unsigned i = 0; i < 4; i++) {
			double element = property_element(&property, value, i);
			dot += given[i] * element;
			norm += (double)given[i] * given[i];
			packed_norm += element * element;
		}
		assert_true(fabs(packed_norm - 1) < 1e-6);
		assert_true(fabs(dot) / sqrt(norm * packed_norm) >= cos(DEGREE / 2));
	}
}

static void what_a_kind_lacks_or_a_precision_cannot_hold_is_invalid(void **state)
{
	struct table table = open_with(*state, physics_schema());
	tickrelay_client *client = table.host->client;
	const float bad[][4] = {{500.02F, 0, 0}, {NAN, 0, 0}, {0, -INFINITY, 0}};
	for (unsigned i = 0; i < 3; i++)
		assert_int_equal(tickrelay_set(client, BALL, PLACE, bad[i], 12), TICKRELAY_INVALID);
	assert_int_equal(tickrelay_set(client, BALL, ROTATION, (float[4]){0}, 16),
			 TICKRELAY_INVALID);
	assert_int_equal(tickrelay_set(client, BALL, LABEL, "a", 1), TICKRELAY_INVALID);
	assert_int_equal(tickrelay_spawn_kind(client, 9, 3, 0, 0), TICKRELAY_INVALID);
	assert_true(drawn(table.guest, ROTATION, 3) == 1);
}

static void an_id_that_comes_back_as_another_kind_leaves_and_enters(void **state)
{
	struct table table = open_with(*state, physics_schema());
	char label[10] = "?????????";
	assert_int_equal(tickrelay_find_kind(table.guest->client, "scoreboard"), SCOREBOARD);
	game_remove(table.host, BALL);
	game_spawn(table.host, BALL, TICKRELAY_OWNER_HOST, SCOREBOARD << ENTITY_KIND_SHIFT);
	game_set(table.host, BALL, LABEL, (struct bytes){(const uint8_t *)"2:1 \xc3\xa9", 6});
	fixture_settle(table.match);
	assert_int_equal(game_of(table.guest)->events[TICKRELAY_EVENT_LEAVE], 1);
	assert_int_equal(tickrelay_get(table.guest->client, BALL, LABEL, label, sizeof label), 6);
	assert_string_equal(label, "2:1 \xc3\xa9");
}

static void rotations_are_drawn_the_short_way(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	unsigned between = 0;
	/* A quarter turn back, give or take, where the largest element and so the sign changes. */
	set(table.host, HEADING, (float[4]){3});
	set(table.host, ROTATION, (float[4]){0, 0, -0.6F, 0.8F});
	world_run(world, SECONDS(1));
	set(table.host, HEADING, (float[4]){-3});
	set(table.host, ROTATION, (float[4]){0, 0, -0.8F, 0.6F});
	for (unsigned ms = 0; ms < 500; ms++) {
		world_run(world, MS(1));
		float product = drawn(table.guest, ROTATION, 2) * drawn(table.guest, ROTATION, 3);
		assert_true(fabsf(drawn(table.guest, HEADING, 0)) > 2.99 && product < -0.47);
		between += fabsf(drawn(table.guest, HEADING, 0)) > 3.1 && product < -0.49;
	}
	assert_true(between > 0 && drawn(table.guest, HEADING, 0) < 0);
}

static void a_jump_is_never_drawn_on_the_way_even_if_its_update_is_lost(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	table.guest->down.impairment.loss = 0.3;
	for (unsigned tick = 0; tick < 1000; tick++) {
		set(table.host, PLACE,
		    (float[4]){(tick / 10 % 2 ? 400.0F : 0) + (float)(tick % 10)});
		if (tick % 10 == 0)
			assert_int_equal(tickrelay_jump(table.host->client, BALL), TICKRELAY_OK);
		for (unsigned part = 0; part < 5; part++) {
			world_run(world, FIXTURE_TICK_US / 5);
			assert_true(fabsf(drawn(table.guest, PLACE, 0) - 204.5F) > 195);
		}
	}
}

static void of_two_who_take_a_crate_one_gets_it_and_it_outlives_them(void **state)
{
	struct table table = open_with(*state, physics_schema());
	assert_int_equal(tickrelay_take(table.guest->client, BALL), TICKRELAY_OK);
	assert_int_equal(tickrelay_take(table.other->client, BALL), TICKRELAY_OK);
	fixture_settle(table.match);
	bool guest_won = game_find(table.host, BALL)->owner == table.guest->seat;
	struct player *winner = guest_won ? table.guest : table.other;
	struct player *loser = guest_won ? table.other : table.guest;
	assert_int_equal(game_find(loser, BALL)->owner, winner->seat);
	tickrelay_take(loser->client, BALL);
	set(winner, PLACE, (float[4]){7});
	fixture_settle(table.match);
	assert_int_equal(game_of(loser)->faults[FAULT_TAKEN], 2);
	assert_int_equal(game_of(winner)->events[TICKRELAY_EVENT_REFUSED], 0);
	assert_null(match_find_event(table.match, EVENT_VIOLATION, 0));
	player_leave(winner);
	world_run(*state, SECONDS(1));
	assert_int_equal(game_find(loser, BALL)->owner, TICKRELAY_OWNER_HOST);
	assert_true(drawn(loser, PLACE, 0) == 7);
}

static void a_game_gets_each_tick_once_on_a_bad_link(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	struct game *game = game_of(table.guest);
	table.guest->down.impairment.loss = 0.2;
	for (unsigned tick = 0, before = game->tick; tick < 600; tick++, before = game->tick) {
		world_run(world, FIXTURE_TICK_US);
		assert_in_range(game->tick - before, 0, 2);
		assert_in_range(game->tick + 1 - game_of(table.host)->tick, 0, 2);
	}
	assert_int_equal(game->skipped_ticks, 0);
}

static void a_host_resigns_only_to_another(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	assert_int_equal(tickrelay_resign(table.guest->client), TICKRELAY_NOT_ALLOWED);
	player_leave(table.other);
	player_cut_off(table.guest, SECONDS(2));
	world_run(world, MS(500));
	assert_int_equal(tickrelay_resign(table.host->client), TICKRELAY_OK);
	world_run(world, SECONDS(1));
	assert_ptr_equal(fixture_host(table.match), table.host);
	RUN_UNTIL(world, fixture_host(table.match) == table.guest, SECONDS(2));
	assert_int_equal(tickrelay_resign(table.guest->client), TICKRELAY_OK);
	RUN_UNTIL(world, fixture_host(table.match) == table.host, MS(400));
	world_run(world, SECONDS(5));
	assert_int_equal(world->counters.host_changes, 3);
}

static void a_host_whose_game_takes_no_events_is_replaced_and_not_by_its_like(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	table.guest->ignores_events = true;
	world_run(world, SECONDS(1));
	table.host->ignores_events = true;
	RUN_UNTIL(world, fixture_host(table.match) == table.other, MS(1500));
	table.other->ignores_events = true;
	world_run(world, SECONDS(5));
	assert_int_equal(world->counters.host_changes, 2);
}

static void stall_link(struct player *player, uint64_t stall_us)
{
	for (uint64_t left_us = stall_us + MS(10); left_us;) {
		left_us -= MS(10);
		player->up.impairment.delay_us = player->down.impairment.delay_us =
			CLEAN_LINK.delay_us + (uint32_t)left_us;
		world_run(player->match->world, MS(10));
	}
}

/* As over TCP at a loss of one in ten: a short stall every second or so, and some long ones. */
static void a_host_whose_link_keeps_stalling_stays_until_it_is_gone(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	for (unsigned stall = 1; stall <= 100; stall++) {
		uint64_t stall_us = MS(stall % 50 == 0 ? 1900 : stall % 10 == 0 ? 800 : 200);
		stall_link(table.host, stall_us);
		world_run(world, MS(random_between(&world->random, 200, 1500)));
	}
	assert_int_equal(world->counters.host_changes, 1);
	player_cut_off(table.host, SECONDS(10));
	RUN_UNTIL(world, world->counters.host_changes == 2, MS(4100));
}

/* A walk tells of every command that it has had, and of their order. */
static uint32_t step(uint32_t walk, tickrelay_bytes command)
{
	return walk * 31 + *(const uint8_t *)command.data;
}

static uint32_t walk_with_commands(struct player *player, uint32_t id, size_t *count)
{
	uint32_t walk = (uint32_t)fixture_get(player, id, WALK);
	tickrelay_bytes command;
	for (*count = 0; tickrelay_get_command(player->client, id, *count, &command); ++*count)
		walk = step(walk, command);
	return walk;
}

static uint32_t walker;

static void simulate(struct player *player)
{
	size_t count;
	if (game_of(player)->host != player->seat || !game_find(player, walker))
		return;
	fixture_set(player, walker, WALK, walk_with_commands(player, walker, &count));
	assert_int_equal(tickrelay_apply_commands(player->client, walker, count), TICKRELAY_OK);
	game_refresh(player, walker);
}

static void a_prediction_has_each_command_once_through_loss_and_changes_of_host(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	uint32_t expected = 0;
	size_t pending;
	walker = TICKRELAY_AVATAR(table.guest->seat);
	game_spawn(table.guest, walker, table.guest->seat, BODY << ENTITY_KIND_SHIFT);
	for (unsigned i = 0; i < 3; i++) {
		game_of(world->players[i])->on_tick = simulate;
		world->players[i]->up.impairment.loss = world->players[i]->down.impairment.loss =
			0.1;
	}
	for (unsigned tick = 0; tick < 1000; tick++) {
		uint8_t command = (uint8_t)tick;
		assert_int_equal(tickrelay_add_command(table.guest->client, walker, &command, 1),
				 TICKRELAY_OK);
		game_refresh(table.guest, walker);
		expected = step(expected, (tickrelay_bytes){&command, 1});
		assert_int_equal(walk_with_commands(table.guest, walker, &pending), expected);
		if (tick % 50 == 49 && fixture_host(table.match))
			tickrelay_resign(fixture_host(table.match)->client);
		world_run(world, FIXTURE_TICK_US);
	}
	world_run(world, SECONDS(3));
	assert_int_equal(fixture_get(table.other, walker, WALK), expected);
	assert_in_range(world->counters.host_changes, 15, 25);
}

static void place_avatar(struct player *player, float x, float y)
{
	uint32_t id = TICKRELAY_AVATAR(player->seat);
	if (!game_find(player, id))
		game_spawn(player, id, player->seat, 0);
	assert_int_equal(tickrelay_set(player->client, id, PLACE, (float[3]){x, y}, 3 * sizeof x),
			 TICKRELAY_OK);
	game_refresh(player, id);
	world_run(player->match->world, MS(500));
}

static void a_host_that_is_cut_off_loses_none_of_its_own_commands(void **state)
{
	struct world *world = *state;
	struct table table = open_with(world, physics_schema());
	uint32_t expected = 0;
	walker = TICKRELAY_AVATAR(table.host->seat);
	game_spawn(table.host, walker, table.host->seat, BODY << ENTITY_KIND_SHIFT);
	for (unsigned i = 0; i < 3; i++)
		game_of(world->players[i])->on_tick = simulate;
	for (unsigned tick = 0; tick < 200; tick++) {
		uint8_t command = (uint8_t)tick;
		if (!tickrelay_add_command(table.host->client, walker, &command, 1))
			expected = step(expected, (tickrelay_bytes){&command, 1});
		game_refresh(table.host, walker);
		if (tick == 40)
			player_cut_off(table.host, MS(1500));
		world_run(world, FIXTURE_TICK_US);
	}
	world_run(world, SECONDS(3));
	assert_int_equal(world->counters.host_changes, 2);
	assert_int_equal(fixture_get(table.other, walker, WALK), expected);
}

static void a_player_cannot_see_from_a_kind_that_is_no_avatar(void **state)
{
	struct schema schema = physics_schema();
	schema.cell_size = 50;
	schema.non_avatar_kinds = 1 << CRATE;
	struct table table = open_with(*state, schema);
	set(table.host, PLACE, (float[4]){400, 400});
	place_avatar(table.guest, 400, 400);
	assert_int_equal(game_of(table.guest)->faults[FAULT_FORBIDDEN], 1);
	assert_null(game_find(table.guest, BALL));
}

static void rounding_opens_no_way_round_a_wall(void **state)
{
	static const uint8_t SECOND_ROW[] = {0xf0, 0x00};
	struct schema schema = physics_schema();
	schema.properties[PLACE].min = -7.5;
	schema.properties[PLACE].max = 7.5;
	assert_true(quantization_choose(&schema.properties[PLACE], 0.2));
	schema.walls = (struct walls){4, 4, 4, SECOND_ROW};
	struct table table = open_with(*state, schema);
	place_avatar(table.guest, -7.5F, -6);
	place_avatar(table.guest, -7.5F, 2);
	assert_int_equal(game_of(table.guest)->faults[FAULT_BLOCKED], 1);
}

static void a_ghost_is_no_move_and_no_teleport(void **state)
{
	struct schema schema = physics_schema();
	schema.max_speed = 5;
	struct table table = open_with(*state, schema);
	uint32_t id = TICKRELAY_AVATAR(table.guest->seat);
	place_avatar(table.guest, 400, 400);
	game_remove(table.guest, id);
	game_spawn(table.guest, id, table.guest->seat, BODY << ENTITY_KIND_SHIFT);
	world_run(*state, SECONDS(1));
	assert_int_equal(game_of(table.guest)->events[TICKRELAY_EVENT_REFUSED], 0);
	game_remove(table.guest, id);
	place_avatar(table.guest, 0, 0);
	assert_int_equal(game_of(table.guest)->faults[FAULT_TOO_FAST], 1);
}

static void a_refusal_is_told_once_after_a_jump(void **state)
{
	struct table table = open_with(*state, physics_schema());
	table.guest->up.impairment.delay_us = table.guest->down.impairment.delay_us = MS(100);
	world_run(*state, SECONDS(3));
	for (unsigned tick = 0; tick < 60; tick++) {
		set(table.host, PLACE, (float[4]){(float)tick});
		if (tick == 0)
			tickrelay_jump(table.host->client, BALL);
		if (tick == 30)
			set(table.guest, HEADING, (float[4]){1});
		world_run(*state, FIXTURE_TICK_US);
	}
	assert_int_equal(game_of(table.guest)->faults[FAULT_FORBIDDEN], 1);
}

static void a_paused_room_gives_no_ticks(void **state)
{
	struct table table = open_with(*state, physics_schema());
	const struct game *game = game_of(table.host);
	match_command(table.match, IPC_PAUSE, 0);
	world_run(*state, MS(200));
	unsigned before = game->events[TICKRELAY_EVENT_TICK];
	world_run(*state, SECONDS(3));
	assert_int_equal(game->events[TICKRELAY_EVENT_TICK], before);
	match_command(table.match, IPC_RESUME, 0);
	world_run(*state, 10 * (uint64_t)FIXTURE_TICK_US);
	assert_in_range(game->events[TICKRELAY_EVENT_TICK] - before, 8, 11);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_body_takes_at_most_three_fifths_of_the_bytes_of_floats),
		STATE_SCENARIO(a_rotation_is_within_its_precision),
		STATE_SCENARIO(what_a_kind_lacks_or_a_precision_cannot_hold_is_invalid),
		STATE_SCENARIO(an_id_that_comes_back_as_another_kind_leaves_and_enters),
		STATE_SCENARIO(rotations_are_drawn_the_short_way),
		STATE_SCENARIO(a_jump_is_never_drawn_on_the_way_even_if_its_update_is_lost),
		STATE_SCENARIO(of_two_who_take_a_crate_one_gets_it_and_it_outlives_them),
		STATE_SCENARIO(a_game_gets_each_tick_once_on_a_bad_link),
		STATE_SCENARIO(a_host_resigns_only_to_another),
		STATE_SCENARIO(a_host_whose_game_takes_no_events_is_replaced_and_not_by_its_like),
		STATE_SCENARIO(a_host_whose_link_keeps_stalling_stays_until_it_is_gone),
		STATE_SCENARIO(a_prediction_has_each_command_once_through_loss_and_changes_of_host),
		STATE_SCENARIO(a_host_that_is_cut_off_loses_none_of_its_own_commands),
		STATE_SCENARIO(a_player_cannot_see_from_a_kind_that_is_no_avatar),
		STATE_SCENARIO(rounding_opens_no_way_round_a_wall),
		STATE_SCENARIO(a_ghost_is_no_move_and_no_teleport),
		STATE_SCENARIO(a_refusal_is_told_once_after_a_jump),
		STATE_SCENARIO(a_paused_room_gives_no_ticks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
