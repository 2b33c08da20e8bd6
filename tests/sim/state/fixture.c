#include "tests/sim/state/fixture.h"

#include <stdio.h>

struct schema fixture_schema(void)
{
	return (struct schema){
		.count = RANK + 1,
		.position = POSITION,
		.spawners = PARTY_EVERYONE,
		.cell_size = FIXTURE_CELL,
		.properties = {
			{"position", TYPE_F32, PARTY_OWNER, PARTY_EVERYONE, 2, 0, 1000},
			{"health", TYPE_U8, PARTY_OWNER, PARTY_EVERYONE, 1, 0, 100},
			{"hand", TYPE_BYTES, PARTY_OWNER, PARTY_OWNER, 40, 0, 0},
			{"score", TYPE_U32, PARTY_HOST, PARTY_EVERYONE, 1, 0, UINT32_MAX},
			{"plan", TYPE_BYTES, PARTY_HOST, PARTY_HOST, 40, 0, 0},
			{"rank", TYPE_I16, PARTY_AUTHORITY, PARTY_EVERYONE, 1, -10, 10},
		}};
}

struct room_settings fixture_settings(void)
{
	return room_settings_default_state(MODEL_SEATS_MAX);
}

int fixture_tear_down(void **state)
{
	audit_end(*state);
	return scenario_tear_down(state);
}

struct match *fixture_open(struct world *world, const struct room_settings *settings,
			   const struct schema *schema, unsigned players)
{
	struct match *match = audit_start(world, settings, schema, players)->match;
	for (unsigned seat = 0; seat < players; seat++)
		game_join(match, (uint16_t)seat, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	fixture_settle(match);
	return match;
}

struct match *fixture_open_plain(struct world *world, unsigned players)
{
	struct room_settings settings = fixture_settings();
	struct schema schema = fixture_schema();
	return fixture_open(world, &settings, &schema, players);
}

struct player *fixture_late_joiner(struct match *match, enum role role)
{
	char name[16];
	snprintf(name, sizeof name, "late%u", match->world->player_count);
	uint16_t seat = match_add_seat(match, name, role, NO_SEAT);
	assert_int_not_equal(seat, NO_SEAT);
	struct player *player = game_join(match, seat, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(match->world, game_of(player)->synced, SECONDS(10));
	return player;
}

void fixture_settle(struct match *match)
{
	world_run(match->world, MS(200));
	audit_await_agreement(match, SECONDS(20));
}

uint32_t fixture_spawn(struct player *player, uint16_t number, struct point at, unsigned flags)
{
	uint32_t id = TICKRELAY_ENTITY_ID(player->seat, number);
	assert_int_equal(game_spawn(player, id, player->seat, flags), TICKRELAY_OK);
	fixture_move(player, id, at);
	return id;
}

void fixture_set(struct player *player, uint32_t id, unsigned property, double number)
{
	assert_int_equal(game_set_number(player, id, property, number), TICKRELAY_OK);
}

void fixture_set_canary(struct player *player, uint32_t id, unsigned property)
{
	struct bytes canary = {(const uint8_t *)CANARY, strlen(CANARY)};
	assert_int_equal(game_set(player, id, property, canary), TICKRELAY_OK);
}

void fixture_move(struct player *player, uint32_t id, struct point to)
{
	assert_int_equal(game_move(player, id, to), TICKRELAY_OK);
}

double fixture_get(struct player *player, uint32_t id, unsigned property)
{
	uint8_t value[ENTITY_BYTES_MAX];
	assert_true(tickrelay_get(player->client, id, (int)property, value, sizeof value));
	return property_element(&game_schema(player)->properties[property], value, 0);
}

struct player *fixture_host(struct match *match)
{
	const struct model *model = audit_model_on(match->owner);
	for (unsigned i = 0; model && i < match->world->player_count; i++) {
		struct player *player = match->world->players[i];
		if (player->seat == model->host && game_of(player)->host == model->host)
			return player;
	}
	return NULL;
}
