#include <math.h>
#include <stdio.h>

#include "protocol/quantize.h"
#include "tests/sim/state/random_game.h"

enum { WALL_SIDE = 16 };

static uint8_t pick_parties(struct world *world)
{
	return (uint8_t)PICK(world, PARTY_EVERYONE, PARTY_OWNER, PARTY_OWNER, PARTY_HOST,
			     PARTY_AUTHORITY, PARTY_OWNER | PARTY_HOST);
}

static struct property pick_property(struct world *world)
{
	struct property property = {
		.type = (uint8_t)random_between(&world->random, 0, TYPE_COUNT - 1)};
	property.writers = pick_parties(world);
	property.readers =
		random_chance(&world->random, 0.5) ? PARTY_EVERYONE : pick_parties(world);
	property.length = (uint16_t)(property_is_sized(&property) ? PICK(world, 1, 12, 130, 700)
								  : PICK(world, 1, 1, 1, 2, 5));
	property_type_range(property.type, &property.min, &property.max);
	if (property.type == TYPE_FIXED ||
	    (property.type < TYPE_BYTES && random_chance(&world->random, 0.6))) {
		property.min = fmax(property.min,
				    property.type == TYPE_FIXED && world->seed % 4 == 0 ? 8 : -20);
		property.max = fmin(property.max, 100);
	}
	if (property.type == TYPE_QUATERNION)
		property.length = QUATERNION_ELEMENTS;
	if (property_is_quantized(&property))
		CHECK(world, quantization_choose(&property, 1.0 / PICK(world, 2, 57, 100, 30000)));
	return property;
}

static struct property pick_position(struct world *world)
{
	struct property position = {
		.type = (uint8_t)PICK(world, TYPE_F32, TYPE_FIXED, TYPE_I16, TYPE_U16)};
	position.writers = (uint8_t)PICK(world, PARTY_OWNER, PARTY_OWNER, PARTY_OWNER | PARTY_HOST,
					 PARTY_EVERYONE);
	position.readers = (uint8_t)PICK(world, PARTY_EVERYONE, PARTY_EVERYONE, PARTY_OWNER);
	position.length = (uint16_t)PICK(world, 2, 2, 3);
	position.min = position.type == TYPE_U16 ? 0 : -(double)PICK(world, 0, 64);
	position.max = position.min + 128;
	if (position.type == TYPE_FIXED)
		CHECK(world, quantization_choose(&position, 1.0 / PICK(world, 3, 100)));
	return position;
}

static void pick_map(struct world *world, struct schema *schema)
{
	static uint8_t blocked[WALL_SIDE * WALL_SIDE / 8];
	schema->cell_size = (float)PICK(world, 0, 8, 16, 24, 24, 32, 40);
	schema->max_speed = (float)PICK(world, 0, 0, 20, 100);
	schema->respawns_anywhere = world->seed % 5 == 0;
	if (!random_chance(&world->random, 0.3))
		return;
	memset(blocked, 0, sizeof blocked);
	for (unsigned bit = 0; bit < WALL_SIDE * WALL_SIDE; bit++)
		blocked[bit / 8] |= random_chance(&world->random, 0.1) << bit % 8;
	schema->walls = (struct walls){8, WALL_SIDE, (uint16_t)PICK(world, 12, WALL_SIDE), blocked};
}

static void add_if_it_fits(struct schema *schema, struct property property)
{
	enum { DESCRIPTIONS_BYTES = 128 }; /* of this one and the kinds */
	if (schema_entity_bytes(schema) + property_bytes(&property) > ENTITY_BYTES_MAX ||
	    schema_outline_bytes(schema) + DESCRIPTIONS_BYTES > OUTLINE_BYTES_MAX)
		return;
	snprintf(property.name, sizeof property.name, "property%u", schema->count);
	schema->properties[schema->count++] = property;
}

/* The first kind is that of the players' counters. */
static void pick_kinds(struct world *world, struct schema *schema)
{
	uint32_t all = (uint32_t)((UINT64_C(1) << schema->count) - 1);
	schema->kind_count = (uint8_t)PICK(world, 0, 1, 3, 5);
	schema->non_avatar_kinds = schema->kind_count > 2 ? 1 << 2 : 0;
	schema->kinds[0] = (struct kind){"counter", schema->spawners, TAKE_NEVER, all};
	for (unsigned i = 1; i < schema->kind_count; i++) {
		struct kind *kind = &schema->kinds[i];
		snprintf(kind->name, sizeof kind->name, "kind%u", i);
		kind->spawners = (uint8_t)PICK(world, schema->spawners, PARTY_EVERYONE, PARTY_HOST);
		kind->take = (uint8_t)PICK(world, TAKE_NEVER, TAKE_FROM_HOST, TAKE_FROM_ANYONE);
		kind->properties = (uint32_t)random_between(&world->random, 0, all);
	}
}

struct schema random_schema(struct world *world)
{
	struct schema schema = {.position = NO_PROPERTY};
	schema.spawners = (uint8_t)PICK(world, PARTY_EVERYONE, PARTY_EVERYONE, PARTY_EVERYONE,
					PARTY_EVERYONE, PARTY_HOST, PARTY_AUTHORITY);
	add_if_it_fits(&schema, (struct property){.type = TYPE_U32,
						  .writers = PARTY_OWNER,
						  .readers = PARTY_EVERYONE,
						  .length = 1,
						  .max = UINT32_MAX});
	if (random_chance(&world->random, 0.85)) {
		schema.position = schema.count;
		add_if_it_fits(&schema, pick_position(world));
		pick_map(world, &schema);
	}
	for (unsigned more = PICK(world, 0, 2, 4, 6, 7, 15, PROPERTIES_MAX - 2); more--;)
		add_if_it_fits(&schema, pick_property(world));
	pick_kinds(world, &schema);
	return schema;
}
