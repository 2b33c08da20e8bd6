#include "tests/sim/state/game.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/c/state/internal.h"
#include "protocol/quantize.h"
#include "tests/sim/state/audit.h"

/* Comparing at every pump would take most of a run's time. */
enum { PUMPS_PER_COMPARISON = 16 };

const struct schema *game_schema(const struct player *player)
{
	return &audit_of(player->match->world)->schema;
}

struct game *game_of(struct player *player)
{
	struct game *game = player->game;
	if (game->session != player->session) {
		entity_list_clear(&game->mirror);
		*game = (struct game){.session = player->session,
				      .host = NO_HOST,
				      .wire = game->wire,
				      .play = game->play};
	}
	return game;
}

void game_free(struct player *player)
{
	entity_list_clear(&game_of(player)->mirror);
	free(player->game);
}

struct test_entity *game_find(struct player *player, uint32_t id)
{
	return entity_list_find(&game_of(player)->mirror, id);
}

/* The lists hold values as they are sent, so the floats that the game got are compared here. */
static struct bytes fetch_quantized(const struct player *player, uint32_t id, unsigned index,
				    const float *got)
{
	const struct entity_table *table = &player->client->replica->table;
	const struct property *property = &game_schema(player)->properties[index];
	struct bytes sent = local_entity_value(table, entity_table_find(table, id), index);
	for (unsigned i = 0; i < property->length; i++)
		CHECK(player->match->world, got[i] == property_element(property, sent.data, i));
	return sent;
}

/* False if the client has no such entity. */
static bool fetch(const struct player *player, struct test_entity *entity, uint32_t properties)
{
	const struct schema *schema = game_schema(player);
	tickrelay_entity info = TICKRELAY_INIT(tickrelay_entity);
	if (!tickrelay_get_entity(player->client, entity->id, &info))
		return false;
	entity->owner = info.owner;
	entity->flags = (uint8_t)(info.flags | (unsigned)info.kind << ENTITY_KIND_SHIFT);
	for_each_bit (i, properties & (uint32_t)((UINT64_C(1) << schema->count) - 1)) {
		float value[ELEMENTS_MAX];
		size_t size =
			tickrelay_get(player->client, entity->id, (int)i, value, sizeof value);
		test_entity_set(schema, entity, i,
				property_is_quantized(&schema->properties[i])
					? fetch_quantized(player, entity->id, i, value)
					: (struct bytes){(const uint8_t *)value, size});
	}
	return true;
}

void game_refresh(struct player *player, uint32_t id)
{
	fetch(player, game_find(player, id), UINT32_MAX);
}

static void name_extras(struct player *player, const struct entity_list *expected, const char *name)
{
	static uint32_t ids[ENTITIES_MAX];
	size_t count = tickrelay_list_entities(player->client, ids, ENTITIES_MAX);
	for (size_t i = 0; i < count; i++)
		if (!entity_list_find(expected, ids[i]))
			fprintf(stderr, "seat %u has %#x, and the %s has not\n", player->seat,
				ids[i], name);
}

bool game_holds(struct player *player, const struct entity_list *expected, const char *name)
{
	const struct schema *schema = game_schema(player);
	for_each_entity(entity, expected)
	{
		struct test_entity held = {.id = entity->id};
		bool found = fetch(player, &held, UINT32_MAX);
		if (found && held.owner == entity->owner && held.flags == entity->flags &&
		    !test_entity_compare(schema, &held, entity))
			continue;
		if (name) {
			fprintf(stderr, "seat %u differs from the %s\n", player->seat, name);
			test_entity_print(schema, "client", found ? &held : NULL);
			test_entity_print(schema, name, entity);
		}
		return false;
	}
	bool has_no_more = tickrelay_list_entities(player->client, NULL, 0) == expected->count;
	if (!has_no_more && name)
		name_extras(player, expected, name);
	return has_no_more;
}

void game_check_mirror(struct player *player)
{
	CHECK(player->match->world,
	      player->closed || game_holds(player, &game_of(player)->mirror, "mirror"));
}

static void mirror_event(struct player *player, const tickrelay_event *event)
{
	struct world *world = player->match->world;
	struct entity_list *mirror = &game_of(player)->mirror;
	struct test_entity *entity = entity_list_find(mirror, event->entity);
	if (event->type == TICKRELAY_EVENT_ENTER) {
		CHECK(world, !entity);
		entity =
			entity_list_add(mirror, &(struct test_entity){.id = event->entity,
								      .changed_us = world->now_us});
		CHECK(world, fetch(player, entity, UINT32_MAX));
	} else if (event->type == TICKRELAY_EVENT_CHANGE) {
		CHECK(world, entity && fetch(player, entity, event->properties));
		entity->changes++;
		entity->longest_wait_us =
			max(entity->longest_wait_us, world->now_us - entity->changed_us);
		entity->changed_us = world->now_us;
	} else if (event->type == TICKRELAY_EVENT_LEAVE) {
		CHECK(world, entity);
		entity_list_remove(mirror, entity);
		game_of(player)->last_leave = *event;
	}
}

static void take_event(struct player *player, const tickrelay_event *event)
{
	struct world *world = player->match->world;
	struct game *game = game_of(player);
	CHECK(world, event->type <= TICKRELAY_EVENT_TICK);
	game->events[event->type]++;
	if (event->type == TICKRELAY_EVENT_SCHEMA) {
		CHECK(world, !game->has_schema);
		game->has_schema = true;
	} else if (event->type == TICKRELAY_EVENT_SYNCED) {
		game->synced = true;
	} else if (event->type == TICKRELAY_EVENT_HOST) {
		game->host = event->seat;
		game->host_told_us = world->now_us;
	} else if (event->type == TICKRELAY_EVENT_TICK) {
		game->skipped_ticks += game->tick && event->frame.number != game->tick + 1;
		game->tick = event->frame.number;
		if (game->on_tick)
			game->on_tick(player);
	} else if (event->type == TICKRELAY_EVENT_REFUSED) {
		CHECK(world, event->fault && (unsigned)event->fault < FAULT_COUNT);
		game->faults[event->fault]++;
		game->last_refusal = *event;
		if (event->entity == TICKRELAY_ENTITY_ID(player->seat, COUNTER_NUMBER))
			game->counter = 0;
	} else {
		mirror_event(player, event);
	}
}

static void act(struct player *player)
{
	struct world *world = player->match->world;
	struct game *game = game_of(player);
	if (++game->pumps % PUMPS_PER_COMPARISON == 0)
		game_check_mirror(player);
	if (!game->play || !game->has_schema || world->now_us < game->play_at_us)
		return;
	uint64_t period_us = US_PER_S / player->match->description.settings.tick_hz;
	game->play_at_us += period_us;
	if (game->play_at_us <= world->now_us)
		game->play_at_us = world->now_us + period_us;
	game->play(player);
}

struct player *game_join(struct match *match, uint16_t seat, const struct behaviour *behaviour,
			 const struct impairment *link)
{
	struct player *player = player_add(match, seat, behaviour, link);
	player->game = calloc(1, sizeof(struct game));
	player->on_event = take_event;
	player->act = act;
	return player;
}

tickrelay_status game_spawn(struct player *player, uint32_t id, uint16_t owner, unsigned flags)
{
	tickrelay_status status = tickrelay_spawn_kind(
		player->client, id, (int)(flags >> ENTITY_KIND_SHIFT), owner, flags & ENTITY_FLAGS);
	if (status == TICKRELAY_OK) {
		struct test_entity entity =
			test_entity_blank(game_schema(player), id, owner, (uint8_t)flags);
		CHECK(player->match->world, !game_find(player, id));
		entity_list_add(&game_of(player)->mirror, &entity);
	}
	return status;
}

tickrelay_status game_remove(struct player *player, uint32_t id)
{
	tickrelay_status status = tickrelay_remove(player->client, id);
	if (status == TICKRELAY_OK) {
		CHECK(player->match->world, game_find(player, id));
		entity_list_remove(&game_of(player)->mirror, game_find(player, id));
	}
	return status;
}

static void check_rounding(struct player *player, uint32_t id, unsigned index, struct bytes value)
{
	const struct property *property = &game_schema(player)->properties[index];
	float given[ELEMENTS_MAX] = {0}, got[ELEMENTS_MAX];
	memcpy(given, value.data, value.size);
	tickrelay_get(player->client, id, (int)index, got, sizeof got);
	for (unsigned i = 0; property->type != TYPE_QUATERNION && i < property->length; i++) {
		double error = (double)got[i] - given[i];
		error = property->type == TYPE_ANGLE ? remainder(error, 2 * M_PI) : error;
		CHECK(player->match->world, fabs(error) <= property->quantization.step);
	}
}

tickrelay_status game_set(struct player *player, uint32_t id, unsigned property, struct bytes value)
{
	tickrelay_status status =
		tickrelay_set(player->client, id, (int)property, value.data, value.size);
	if (status)
		return status;
	CHECK(player->match->world, game_find(player, id));
	if (property_is_quantized(&game_schema(player)->properties[property])) {
		check_rounding(player, id, property, value);
		fetch(player, game_find(player, id), UINT32_C(1) << property);
	} else {
		test_entity_set(game_schema(player), game_find(player, id), property, value);
	}
	return status;
}

static struct bytes whole_value(const struct property *property, const uint8_t *value)
{
	return (struct bytes){value, property->length * property_element_bytes(property->type)};
}

tickrelay_status game_set_number(struct player *player, uint32_t id, unsigned property,
				 double number)
{
	const struct property *kind = &game_schema(player)->properties[property];
	uint8_t value[ENTITY_BYTES_MAX];
	for (unsigned i = 0; i < kind->length; i++)
		element_store(kind, value, i, number);
	return game_set(player, id, property, whole_value(kind, value));
}

tickrelay_status game_move(struct player *player, uint32_t id, struct point to)
{
	const struct schema *schema = game_schema(player);
	const struct property *position = &schema->properties[schema->position];
	uint8_t value[ENTITY_BYTES_MAX];
	for (unsigned i = 0; i < position->length; i++)
		element_store(position, value, i, i == 0 ? to.x : i == 1 ? to.y : position->min);
	return game_set(player, id, schema->position, whole_value(position, value));
}

bool game_forge(struct player *player, uint8_t kind, struct bytes body)
{
	bool pushed = send_queue_push(&player->client->inputs, kind, body, (struct bytes){0});
	player->client->replica->edits += pushed;
	return pushed;
}
