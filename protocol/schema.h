/* What a state room's entities are made of, and the rules of its map. */
#pragma once

#include "protocol/property.h"
#include "protocol/room_settings.h"

enum { NO_PROPERTY = UINT8_MAX };

/* Which entities of a kind a player may take over. Numbers never change. */
enum take_rule { TAKE_NEVER, TAKE_FROM_HOST, TAKE_FROM_ANYONE };

struct kind {
	char name[PROPERTY_NAME_BYTES_MAX + 1];
	uint8_t spawners; /* as the schema's */
	uint8_t take;     /* enum take_rule */
	uint32_t properties;
};

/* Cell (column, row) is bit `row * columns + column`, low bit first, and set if it is blocked. */
struct walls {
	float cell_size;
	uint16_t columns, rows; /* 0: no walls */
	const uint8_t *blocked; /* not owned */
};

static inline size_t wall_bytes(const struct walls *walls)
{
	return ((size_t)walls->columns * walls->rows + 7) / 8;
}

/* Both grids start at the position's least value on both axes. */
struct schema {
	uint8_t count;
	uint8_t position; /* the property whose first two elements are x and y, or NO_PROPERTY */
	uint8_t spawners; /* parties that may spawn and remove: EVERYONE, HOST or AUTHORITY */
	bool respawns_anywhere; /* else a respawn is a move from where the avatar was removed */
	float cell_size;        /* of the areas of interest; 0: everyone sees everything */
	float max_speed;        /* in position units a second; 0: no limit */
	struct walls walls;
	struct property properties[PROPERTIES_MAX];
	/* If there are none, reading makes the first one with no name and every property. */
	uint8_t kind_count;
	struct kind kinds[KINDS_MAX];
	uint16_t non_avatar_kinds; /* a bit for each that players may not spawn as their avatars */
};

enum { OUTLINE_BYTES_MAX = 1100, SCHEMA_BYTES_MAX = 2048 + WALL_CELLS_MAX / 8 };

/* Some of an entity's values, as an edit or an update gives them. */
struct values {
	uint32_t properties;
	struct bytes of[PROPERTIES_MAX];
};

bool values_read(struct values *values, const struct schema *schema, struct reader *reader);

/* Its number, or NO_PROPERTY. */
uint8_t schema_find_property(const struct schema *schema, const char *name);

/* The sum of property_bytes(), which may be at most ENTITY_BYTES_MAX. */
size_t schema_entity_bytes(const struct schema *schema);

/* Cells along one side of the grid of interest, which may be at most GRID_SIDE_MAX. */
uint32_t schema_grid_side(const struct schema *schema);

/* The history memory that a room's state takes, beside its log. */
uint32_t schema_memory_kb(const struct schema *schema, const struct room_settings *settings,
			  unsigned seats);

/* All of it, for control's CREATE and for checkpoints. False if it breaks a rule above. */
void schema_write(struct writer *writer, const struct schema *schema);
bool schema_read(struct schema *schema, struct reader *reader);

/* What clients are told, in a SCHEMA part of at most OUTLINE_BYTES_MAX: no ranges and no map. */
void schema_write_outline(struct writer *writer, const struct schema *schema);
size_t schema_outline_bytes(const struct schema *schema);
bool schema_read_outline(struct schema *schema, struct reader *reader);

/* A set of properties, which on the wire is one byte for each eight that the schema has. */
static inline size_t mask_bytes(const struct schema *schema)
{
	return ((size_t)schema->count + 7) / 8;
}

static inline void mask_write(const struct schema *schema, struct writer *writer, uint32_t mask)
{
	write_bytes(writer, &mask, mask_bytes(schema));
}

/* Fails the reader if it names a property that the schema lacks. */
static inline uint32_t mask_read(const struct schema *schema, struct reader *reader)
{
	uint32_t mask = 0;
	read_into(reader, &mask, mask_bytes(schema));
	reader->failed |= (uint64_t)mask >> schema->count != 0;
	return reader->failed ? 0 : mask;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator */
#define for_each_bit(index, mask) \
	for (uint32_t rest_ = (mask), index; rest_ && (index = lowest_bit(rest_), true); \
	     rest_ &= rest_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */
