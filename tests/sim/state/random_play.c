#include <math.h>

#include "tests/sim/state/audit.h"
#include "tests/sim/state/random_game.h"

/* Few, so that ids are used again and fought over. */
enum { NUMBERS_PER_SEAT = 6 };

static struct world *world_of(const struct player *player)
{
	return player->match->world;
}

static unsigned below(const struct player *player, unsigned end)
{
	return (unsigned)random_between(&world_of(player)->random, 0, end - 1);
}

static bool chance(const struct player *player, double probability)
{
	return random_chance(&world_of(player)->random, probability);
}

static bool cheats(const struct player *player)
{
	return player->seat % 2 && chance(player, 0.15);
}

static uint16_t any_seat(const struct player *player)
{
	return world_of(player)->players[below(player, world_of(player)->player_count)]->seat;
}

static uint16_t any_owner(const struct player *player)
{
	return chance(player, 0.3) ? OWNER_HOST
	       : cheats(player)    ? (uint16_t)below(player, 40)
				   : any_seat(player);
}

static uint32_t id_of(const struct player *player, uint16_t seat)
{
	return TICKRELAY_ENTITY_ID(seat, chance(player, 0.4) ? 0 : below(player, NUMBERS_PER_SEAT));
}

/* As far as the game knows, or all of them if it cheats. */
static unsigned parties_to(struct player *player, uint16_t owner)
{
	bool is_host = game_of(player)->host == player->seat;
	if (player_info(player).role == TICKRELAY_AUTHORITY || cheats(player))
		return PARTY_EVERYONE | PARTY_OWNER | PARTY_HOST | PARTY_AUTHORITY;
	return PARTY_EVERYONE | (is_host ? PARTY_HOST : 0) |
	       (owner == player->seat || (owner == OWNER_HOST && is_host) ? PARTY_OWNER : 0);
}

static double pick_number(const struct player *player, const struct property *property)
{
	if (cheats(player))
		return (property->type == TYPE_F32 || property_is_quantized(property)) &&
				       chance(player, 0.5)
			       ? NAN
			       : property->max + 1;
	return fmin(fmax(property->min, -50) + below(player, 150), property->max);
}

static double step(const struct player *player, double from, bool leaps)
{
	const struct schema *schema = game_schema(player);
	const struct property *position = &schema->properties[schema->position];
	double to = leaps ? position->min + below(player, 4 * 128 + 1) / 4.0
			  : from + ((int)below(player, 33) - 16) / 4.0;
	return fmin(fmax(to, position->min), position->max);
}

static void write_property(struct player *player, const struct test_entity *entity, unsigned index,
			   bool is_new)
{
	const struct schema *schema = game_schema(player);
	const struct property *property = &schema->properties[index];
	if (index == schema->position && !cheats(player)) {
		bool leaps =
			is_new || cheats(player) || chance(player, schema->max_speed > 0 ? 0 : 0.1);
		struct point at = test_entity_position(schema, entity);
		at.x = step(player, at.x, leaps);
		at.y = step(player, at.y, leaps);
		game_move(player, entity->id, at);
	} else if (property->type == TYPE_QUATERNION) {
		float value[QUATERNION_ELEMENTS];
		for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
			value[i] = (float)below(player, 9) - 4;
		game_set(player, entity->id, index, BYTES_OF(value));
	} else if (property_is_sized(property)) {
		uint8_t value[ENTITY_BYTES_MAX];
		memset(value, (int)below(player, 256), property->length);
		game_set(player, entity->id, index,
			 (struct bytes){value, below(player, property->length + 1U)});
	} else {
		game_set_number(player, entity->id, index, pick_number(player, property));
	}
}

static void write_some(struct player *player, const struct test_entity *entity, bool is_new)
{
	const struct schema *schema = game_schema(player);
	unsigned parties = parties_to(player, entity->owner);
	for (unsigned i = 0; i < schema->count; i++)
		if (parties & (schema->properties[i].writers | PARTY_AUTHORITY) &&
		    chance(player, i == schema->position ? 0.9 : 1.5 / schema->count))
			write_property(player, entity, i, is_new);
	if (chance(player, 0.05))
		tickrelay_jump(player->client, entity->id);
}

static void spawn(struct player *player)
{
	unsigned parties = parties_to(player, player->seat);
	bool for_another = parties & (PARTY_HOST | PARTY_AUTHORITY) && chance(player, 0.7);
	uint16_t seat = for_another ? any_seat(player) : player->seat;
	uint16_t owner = for_another && chance(player, 0.5) ? any_owner(player) : seat;
	uint32_t id = id_of(player, seat);
	unsigned flags = PICK(world_of(player), 0, 0, 0, 0, ENTITY_OUTLIVES, ENTITY_OUTLIVES,
			      ENTITY_GLOBAL, ENTITY_FLAGS);
	flags |= below(player, game_schema(player)->kind_count ?: 1) << ENTITY_KIND_SHIFT;
	if (parties & (test_kind(game_schema(player), (uint8_t)flags).spawners | PARTY_AUTHORITY) &&
	    game_spawn(player, id, owner, flags) == TICKRELAY_OK)
		write_some(player, game_find(player, id), true);
}

/* Names an entity that may be out of its sight, and goes on with anything. */
static void forge(struct player *player)
{
	uint8_t buffer[24];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, id_of(player, any_seat(player)));
	for (unsigned size = below(player, 12); size--;)
		write_u8(&body,
			 (uint8_t)(chance(player, 0.6) ? below(player, 2) : below(player, 256)));
	uint8_t kind = (uint8_t)PICK(world_of(player), EDIT_SPAWN, EDIT_WRITE, EDIT_WRITE,
				     EDIT_GIVE, EDIT_REMOVE, EDIT_TAKE);
	game_forge(player, kind, (struct bytes){buffer, writer_size(&body) - below(player, 2)});
}

static void count(struct player *player)
{
	struct game *game = game_of(player);
	uint32_t id = TICKRELAY_ENTITY_ID(player->seat, COUNTER_NUMBER);
	if (game->synced && game_schema(player)->spawners & PARTY_EVERYONE && chance(player, 0.2))
		game_spawn(player, id, player->seat, 0);
	if (game_set_number(player, id, COUNTER_PROPERTY, game->pumps) == TICKRELAY_OK)
		game->counter = game->pumps;
}

static void edit(struct player *player, const struct test_entity *entity)
{
	unsigned parties = parties_to(player, entity->owner);
	bool disposes = parties != PARTY_EVERYONE;
	if (chance(player, 0.05))
		tickrelay_take(player->client, entity->id);
	else if (chance(player, 0.002))
		tickrelay_resign(player->client);
	else if (disposes && chance(player, 0.02))
		tickrelay_give(player->client, entity->id, any_owner(player));
	else if (disposes && chance(player, 0.02))
		game_remove(player, entity->id);
	else
		write_some(player, entity, false);
}

void random_play(struct player *player)
{
	const struct entity_list *mirror = &game_of(player)->mirror;
	if (!chance(player, 20.0 / player->match->description.settings.tick_hz))
		return;
	if (chance(player, 0.15))
		spawn(player);
	if (cheats(player) && chance(player, 0.3) &&
	    player_info(player).role != TICKRELAY_SPECTATOR)
		forge(player);
	if (chance(player, 0.5))
		count(player);
	for (unsigned edits = below(player, 5); edits-- && mirror->count;) {
		const struct test_entity *entity = &mirror->all[below(player, mirror->count)];
		if ((uint16_t)entity->id != COUNTER_NUMBER)
			edit(player, entity);
	}
}
