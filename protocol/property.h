/* One property of an entity: its type, and its value as it is stored and sent. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

/* symbol, name, bytes of one element as a game has it. Numbers never change. */
#define PROPERTY_TYPES(X) \
	X(TYPE_BOOL, "bool", 1) \
	X(TYPE_U8, "u8", 1) \
	X(TYPE_I8, "i8", 1) \
	X(TYPE_U16, "u16", 2) \
	X(TYPE_I16, "i16", 2) \
	X(TYPE_U32, "u32", 4) \
	X(TYPE_I32, "i32", 4) \
	X(TYPE_F32, "f32", 4) \
	X(TYPE_BYTES, "bytes", 1) \
	X(TYPE_STRING, "string", 1) \
	X(TYPE_ANGLE, "angle", 4) \
	X(TYPE_QUATERNION, "quaternion", 4) \
	X(TYPE_FIXED, "f32", 4) /* with a precision */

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

/* An element of a quantized type is a whole number of steps, from `lowest` to `highest`. */
struct quantization {
	double step;
	int32_t lowest, highest;
	uint8_t bits;
};

struct property {
	char name[PROPERTY_NAME_BYTES_MAX + 1];
	uint8_t type;
	uint8_t writers, readers; /* parties */
	uint16_t length;          /* elements; for a sized type, the most */
	double min, max;          /* of each element; finite, and unused for a sized type */
	struct quantization quantization;
};

enum { QUATERNION_ELEMENTS = 4, QUATERNION_INDEX_BITS = 2 };

static inline bool property_is_sized(const struct property *property)
{
	return property->type == TYPE_BYTES || property->type == TYPE_STRING;
}

static inline bool property_is_quantized(const struct property *property)
{
	return property->type >= TYPE_ANGLE;
}

static inline bool property_is_numeric(const struct property *property)
{
	return property->type != TYPE_BOOL && !property_is_sized(property);
}

/* Whether it can hold x and y. */
static inline bool property_is_a_point(const struct property *property)
{
	return property_is_numeric(property) && property->type != TYPE_ANGLE &&
	       property->type != TYPE_QUATERNION && property->length >= 2;
}

const char *property_type_name(enum property_type type);
size_t property_element_bytes(enum property_type type);

/* The widest range that the type holds. */
void property_type_range(enum property_type type, double *min, double *max);

/* The most that a value takes on the wire. */
size_t property_bytes(const struct property *property);

/* Takes one value off `values`. That of a sized type is without its length. */
static inline struct bytes property_read(const struct property *property, struct reader *values)
{
	if (!property_is_sized(property))
		return read_bytes(values, property_bytes(property));
	size_t size = read_length(values);
	return read_bytes(values, size <= property->length ? size : SIZE_MAX);
}

static inline void property_write(const struct property *property, struct writer *values,
				  struct bytes value)
{
	if (property_is_sized(property))
		write_length(values, value.size);
	write_bytes(values, value.data, value.size);
}

/* Element `index` of a value that is not sized. */
double property_element(const struct property *property, const uint8_t *value, unsigned index);

bool property_is_in_range(const struct property *property, const uint8_t *value);
