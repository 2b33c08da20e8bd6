/* What a state room's entities are made of, and the rules of its map. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/room_settings.h"

/* symbol, name, bytes of one element. Numbers never change. */
#define PROPERTY_TYPES(X) \
	X(TYPE_BOOL, "bool", 1) \
	X(TYPE_U8, "u8", 1) \
	X(TYPE_I8, "i8", 1) \
	X(TYPE_U16, "u16", 2) \
	X(TYPE_I16, "i16", 2) \
	X(TYPE_U32, "u32", 4) \
	X(TYPE_I32, "i32", 4) \
	X(TYPE_F32, "f32", 4) \
	X(TYPE_BYTES, "bytes", 1)

#define AS_TYPE(symbol, name, bytes) symbol,
enum property_type { PROPERTY_TYPES(AS_TYPE) TYPE_COUNT };
#undef AS_TYPE

/* What a seat is to an entity. An authority may always write and see, and a writer may see. */
enum party {
	PARTY_EVERYONE = 1 << 0,
	PARTY_OWNER = 1 << 1,
	PARTY_HOST = 1 << 2,
	PARTY_AUTHORITY = 1 << 3,
};

enum { NO_PROPERTY = UINT8_MAX };

struct property {
	char name[PROPERTY_NAME_BYTES_MAX + 1];
	uint8_t type;
	uint8_t writers, readers; /* parties */
	uint16_t length;          /* elements; for TYPE_BYTES, the most */
	double min, max;          /* of each element; finite, and unused for TYPE_BYTES */
};

/* Cell (column, row) is bit `row * columns + column`, low bit first, and set if it is blocked. */
struct walls {
	float cell_size;
	uint16_t columns, rows; /* 0: no walls */
	const uint8_t *blocked; /* not owned */
};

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
};

enum { SCHEMA_BYTES_MAX = 2048 + WALL_CELLS_MAX / 8 };

const char *property_type_name(enum property_type type);
size_t property_element_bytes(enum property_type type);

/* The widest range that the type holds. */
void property_type_range(enum property_type type, double *min, double *max);

/* The most that a value takes on the wire. */
size_t property_bytes(const struct property *property);

/* Takes one value off `values`. For TYPE_BYTES it is without its length. */
struct bytes property_read(const struct property *property, struct reader *values);
void property_write(const struct property *property, struct writer *values, struct bytes value);

/* Some of an entity's values, as an edit or an update gives them. */
struct values {
	uint32_t properties;
	struct bytes of[PROPERTIES_MAX];
};

bool values_read(struct values *values, const struct schema *schema, struct reader *reader);

/* Element `index` of a numeric value. */
double property_element(const struct property *property, const uint8_t *value, unsigned index);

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

/* What clients are told, in a SCHEMA part: no ranges and no map. */
void schema_write_outline(struct writer *writer, const struct schema *schema);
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
