#include "protocol/schema.h"

#include <float.h>

#include "protocol/numbers.h"
#include "protocol/state.h"

#define AS_ROW(symbol, name, bytes) {name, bytes},
static const struct {
	const char *name;
	size_t bytes;
} TYPES[TYPE_COUNT] = {PROPERTY_TYPES(AS_ROW)};

const char *property_type_name(enum property_type type)
{
	return TYPES[type].name;
}

size_t property_element_bytes(enum property_type type)
{
	return TYPES[type].bytes;
}

void property_type_range(enum property_type type, double *min, double *max)
{
	double values = (double)(UINT64_C(1) << 8 * TYPES[type].bytes);
	bool is_signed = type == TYPE_I8 || type == TYPE_I16 || type == TYPE_I32;
	*min = type == TYPE_F32 ? -FLT_MAX : is_signed ? -values / 2 : 0;
	*max = type == TYPE_F32 ? FLT_MAX : type == TYPE_BOOL ? 1 : *min + values - 1;
}

size_t property_bytes(const struct property *property)
{
	return property->length * TYPES[property->type].bytes +
	       (property->type == TYPE_BYTES ? length_bytes(property->length) : 0);
}

struct bytes property_read(const struct property *property, struct reader *values)
{
	if (property->type != TYPE_BYTES)
		return read_bytes(values, property_bytes(property));
	size_t size = read_length(values);
	return read_bytes(values, size <= property->length ? size : SIZE_MAX);
}

void property_write(const struct property *property, struct writer *values, struct bytes value)
{
	if (property->type == TYPE_BYTES)
		write_length(values, value.size);
	write_bytes(values, value.data, value.size);
}

bool values_read(struct values *values, const struct schema *schema, struct reader *reader)
{
	values->properties = mask_read(schema, reader);
	for_each_bit (index, values->properties)
		values->of[index] = property_read(&schema->properties[index], reader);
	return !reader->failed;
}

static float read_float(struct reader *reader)
{
	float value;
	read_into(reader, &value, sizeof value);
	return value;
}

double property_element(const struct property *property, const uint8_t *value, unsigned index)
{
	size_t size = TYPES[property->type].bytes;
	struct reader element = reader_of(value + index * size, size);
	switch (property->type) {
	case TYPE_I8:
		return (int8_t)read_u8(&element);
	case TYPE_U16:
		return read_u16(&element);
	case TYPE_I16:
		return (int16_t)read_u16(&element);
	case TYPE_U32:
		return read_u32(&element);
	case TYPE_I32:
		return (int32_t)read_u32(&element);
	case TYPE_F32:
		return read_float(&element);
	default:
		return read_u8(&element);
	}
}

size_t schema_entity_bytes(const struct schema *schema)
{
	size_t size = 0;
	for (unsigned i = 0; i < schema->count; i++)
		size += property_bytes(&schema->properties[i]);
	return size;
}

uint32_t schema_grid_side(const struct schema *schema)
{
	if (!(schema->cell_size > 0))
		return 1;
	const struct property *position = &schema->properties[schema->position];
	double cells = (position->max - position->min) / schema->cell_size;
	if (!(cells <= UINT16_MAX))
		return UINT16_MAX;
	uint32_t whole = (uint32_t)cells;
	return (uint32_t)max(whole + (cells > whole), 1);
}

/* An upper bound, which rooms/state/memory.c checks against what it lays out. */
uint32_t schema_memory_kb(const struct schema *schema, const struct room_settings *settings,
			  unsigned seats)
{
	uint64_t side = schema_grid_side(schema), entities = settings->entities;
	uint64_t entity = 160 + 10 * (uint64_t)schema->count + 2 * schema_entity_bytes(schema);
	uint64_t seat = 896 + 40 * min(entities, INTEREST_RESERVED);
	uint64_t map = 2 * side * side + (uint64_t)schema->walls.columns * schema->walls.rows / 8;
	return (uint32_t)divide_up(6144 + map + entities * entity + seats * seat, 4096) * 4;
}

void schema_write_outline(struct writer *writer, const struct schema *schema)
{
	write_u8(writer, schema->count);
	write_u8(writer, schema->position);
	for (unsigned i = 0; i < schema->count; i++) {
		const struct property *property = &schema->properties[i];
		write_u8(writer, property->type);
		write_u8(writer, property->writers);
		write_u8(writer, property->readers);
		write_u16(writer, property->length);
		write_sized(writer, (struct bytes){(const uint8_t *)property->name,
						   strlen(property->name)});
	}
}

static bool read_property(struct property *property, struct reader *reader)
{
	property->type = read_u8(reader);
	property->writers = read_u8(reader);
	property->readers = read_u8(reader);
	property->length = read_u16(reader);
	struct bytes name = read_sized(reader);
	if (!name.size || name.size > PROPERTY_NAME_BYTES_MAX || property->type >= TYPE_COUNT)
		return false;
	memcpy(property->name, name.data, name.size);
	return property->length > 0;
}

static bool is_a_point(const struct property *property)
{
	return property->type != TYPE_BOOL && property->type != TYPE_BYTES && property->length >= 2;
}

bool schema_read_outline(struct schema *schema, struct reader *reader)
{
	*schema = (struct schema){.count = read_u8(reader)};
	schema->position = read_u8(reader);
	if (!schema->count || schema->count > PROPERTIES_MAX)
		return false;
	for (unsigned i = 0; i < schema->count; i++)
		if (!read_property(&schema->properties[i], reader))
			return false;
	return schema_entity_bytes(schema) <= ENTITY_BYTES_MAX &&
	       (schema->position == NO_PROPERTY ||
		(schema->position < schema->count &&
		 is_a_point(&schema->properties[schema->position])));
}

static size_t wall_bytes(const struct walls *walls)
{
	return divide_up((uint64_t)walls->columns * walls->rows, 8);
}

void schema_write(struct writer *writer, const struct schema *schema)
{
	schema_write_outline(writer, schema);
	for (unsigned i = 0; i < schema->count; i++) {
		write_bytes(writer, &schema->properties[i].min, sizeof(double));
		write_bytes(writer, &schema->properties[i].max, sizeof(double));
	}
	write_u8(writer, schema->spawners);
	write_bytes(writer, &schema->cell_size, sizeof(float));
	write_bytes(writer, &schema->max_speed, sizeof(float));
	write_bytes(writer, &schema->walls.cell_size, sizeof(float));
	write_u16(writer, schema->walls.columns);
	write_u16(writer, schema->walls.rows);
	write_bytes(writer, schema->walls.blocked, wall_bytes(&schema->walls));
	/* Left out by default, since Redis keeps hashes of schemas to recognise retries. */
	if (schema->respawns_anywhere)
		write_u8(writer, true);
}

static bool is_measure(float value)
{
	return value >= 0 && value <= FLT_MAX;
}

static bool has_a_good_map(const struct schema *schema)
{
	const struct walls *walls = &schema->walls;
	if (!is_measure(schema->cell_size) || !is_measure(schema->max_speed) ||
	    !is_measure(walls->cell_size) || !walls->columns != !walls->rows)
		return false;
	if (schema->position == NO_PROPERTY)
		return schema->cell_size == 0 && schema->max_speed == 0 && !walls->columns;
	return schema_grid_side(schema) <= GRID_SIDE_MAX &&
	       (uint64_t)walls->columns * walls->rows <= WALL_CELLS_MAX &&
	       (!walls->columns || walls->cell_size > 0);
}

bool schema_read(struct schema *schema, struct reader *reader)
{
	if (!schema_read_outline(schema, reader))
		return false;
	for (unsigned i = 0; i < schema->count; i++) {
		struct property *property = &schema->properties[i];
		read_into(reader, &property->min, sizeof(double));
		read_into(reader, &property->max, sizeof(double));
		if (!(-FLT_MAX <= property->min && property->min <= property->max &&
		      property->max <= FLT_MAX))
			return false;
	}
	schema->spawners = read_u8(reader);
	schema->cell_size = read_float(reader);
	schema->max_speed = read_float(reader);
	schema->walls.cell_size = read_float(reader);
	schema->walls.columns = read_u16(reader);
	schema->walls.rows = read_u16(reader);
	schema->walls.blocked = read_bytes(reader, wall_bytes(&schema->walls)).data;
	schema->respawns_anywhere = reader_left(reader) && read_u8(reader);
	return !reader->failed && has_a_good_map(schema);
}
