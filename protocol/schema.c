#include "protocol/schema.h"

#include <float.h>

#include "protocol/numbers.h"
#include "protocol/quantize.h"

bool values_read(struct values *values, const struct schema *schema, struct reader *reader)
{
	values->properties = mask_read(schema, reader);
	for_each_bit (index, values->properties)
		values->of[index] = property_read(&schema->properties[index], reader);
	return !reader->failed;
}

uint8_t schema_find_property(const struct schema *schema, const char *name)
{
	for (uint8_t i = 0; i < schema->count; i++)
		if (strcmp(schema->properties[i].name, name) == 0)
			return i;
	return NO_PROPERTY;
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
	return (uint32_t)divide_up(8192 + map + entities * entity + seats * seat, 4096) * 4;
}

static void write_name(struct writer *writer, const char *name)
{
	write_sized(writer, (struct bytes){(const uint8_t *)name, strlen(name)});
}

/* `name` is zeros. */
static bool read_name(char *name, struct reader *reader)
{
	struct bytes bytes = read_sized(reader);
	if (!bytes.size || bytes.size > PROPERTY_NAME_BYTES_MAX)
		return false;
	memcpy(name, bytes.data, bytes.size);
	return true;
}

static void write_properties(struct writer *writer, const struct schema *schema)
{
	write_u8(writer, schema->count);
	write_u8(writer, schema->position);
	for (unsigned i = 0; i < schema->count; i++) {
		const struct property *property = &schema->properties[i];
		write_u8(writer, property->type);
		write_u8(writer, property->writers);
		write_u8(writer, property->readers);
		write_u16(writer, property->length);
		write_name(writer, property->name);
		if (property_is_quantized(property))
			quantization_write(writer, &property->quantization);
	}
}

static void write_kinds(struct writer *writer, const struct schema *schema)
{
	if (schema->kind_count)
		write_u8(writer, schema->kind_count);
	for (const struct kind *kind = schema->kinds; kind < schema->kinds + schema->kind_count;
	     kind++) {
		mask_write(schema, writer, kind->properties);
		write_u8(writer, kind->spawners);
		write_u8(writer, kind->take);
		write_name(writer, kind->name);
	}
}

void schema_write_outline(struct writer *writer, const struct schema *schema)
{
	write_properties(writer, schema);
	write_kinds(writer, schema);
}

size_t schema_outline_bytes(const struct schema *schema)
{
	uint8_t buffer[SCHEMA_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	schema_write_outline(&writer, schema);
	return writer_size(&writer);
}

static bool read_property(struct property *property, struct reader *reader)
{
	property->type = read_u8(reader);
	property->writers = read_u8(reader);
	property->readers = read_u8(reader);
	property->length = read_u16(reader);
	if (!read_name(property->name, reader) || property->type >= TYPE_COUNT ||
	    (property->type == TYPE_QUATERNION && property->length != QUATERNION_ELEMENTS))
		return false;
	return property->length > 0 &&
	       property->length * property_element_bytes(property->type) <= ENTITY_BYTES_MAX &&
	       (!property_is_quantized(property) ||
		quantization_read(&property->quantization, reader));
}

static bool read_properties(struct schema *schema, struct reader *reader)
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
		 property_is_a_point(&schema->properties[schema->position])));
}

static bool read_kinds(struct schema *schema, struct reader *reader)
{
	schema->kinds[0] =
		(struct kind){.spawners = schema->spawners,
			      .properties = (uint32_t)((UINT64_C(1) << schema->count) - 1)};
	schema->kind_count = reader_left(reader) ? read_u8(reader) : 0;
	if (schema->kind_count > KINDS_MAX)
		return false;
	for (struct kind *kind = schema->kinds; kind < schema->kinds + schema->kind_count; kind++) {
		kind->properties = mask_read(schema, reader);
		kind->spawners = read_u8(reader);
		kind->take = read_u8(reader);
		if (!read_name(kind->name, reader))
			return false;
	}
	return true;
}

bool schema_read_outline(struct schema *schema, struct reader *reader)
{
	return read_properties(schema, reader) && read_kinds(schema, reader);
}

void schema_write(struct writer *writer, const struct schema *schema)
{
	write_properties(writer, schema);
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
	if (schema->respawns_anywhere || schema->kind_count)
		write_u8(writer, schema->respawns_anywhere);
	write_kinds(writer, schema);
	if (schema->kind_count)
		write_u16(writer, schema->non_avatar_kinds);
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
	if (!read_properties(schema, reader))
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
	schema->cell_size = read_f32(reader);
	schema->max_speed = read_f32(reader);
	schema->walls.cell_size = read_f32(reader);
	schema->walls.columns = read_u16(reader);
	schema->walls.rows = read_u16(reader);
	schema->walls.blocked = read_bytes(reader, wall_bytes(&schema->walls)).data;
	schema->respawns_anywhere = reader_left(reader) && read_u8(reader);
	if (!read_kinds(schema, reader))
		return false;
	schema->non_avatar_kinds = schema->kind_count ? read_u16(reader) : 0;
	return !reader->failed && has_a_good_map(schema) &&
	       schema_outline_bytes(schema) <= OUTLINE_BYTES_MAX;
}
