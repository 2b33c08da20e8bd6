#include "client/c/state/entity_table.h"

#include <assert.h>
#include <stdlib.h>

#include "protocol/numbers.h"

/* All may be in sight while more are on their way out, or are ours and not yet judged. */
enum { LOCAL_ENTITIES_MAX = 4 * ENTITIES_MAX, FIRST_BUCKETS = 64 };

/* Gives the offset after them. */
static size_t place_values(struct entity_table *table, uint32_t properties, size_t offset)
{
	for (unsigned index = 0; index < table->schema.count; index++) {
		if (!(properties >> index & 1))
			continue;
		table->offsets[index] = (uint16_t)offset;
		offset += property_bytes(&table->schema.properties[index]);
	}
	return offset;
}

void entity_table_init(struct entity_table *table, const struct schema *schema)
{
	*table = (struct entity_table){.schema = *schema,
				       .values_offset = sizeof(struct local_entity) +
							schema->count * sizeof(uint64_t)};
	for (unsigned index = 0; index < schema->count; index++)
		table->numeric |= (uint32_t)property_is_numeric(&schema->properties[index])
				  << index;
	size_t numbers_end = place_values(table, table->numeric, table->values_offset);
	table->point_bytes = numbers_end - table->values_offset;
	table->points_offset = place_values(table, ~table->numeric, numbers_end);
	for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
		list_init(&table->queues[queue]);
}

void entity_table_free(struct entity_table *table)
{
	for_each_local_entity (entity, table)
		free(entity);
	free(table->buckets);
}

static struct local_entity **bucket_of(const struct entity_table *table, uint32_t id)
{
	uint32_t hash = id * 0x9e3779b1U;
	return &table->buckets[(uint64_t)hash * table->bucket_count >> 32];
}

static struct local_entity *look_up(const struct entity_table *table, uint32_t id)
{
	struct local_entity *entity = table->count ? *bucket_of(table, id) : NULL;
	while (entity && entity->id != id)
		entity = entity->next_in_bucket;
	return entity;
}

struct local_entity *entity_table_find(const struct entity_table *table, uint32_t id)
{
	struct local_entity *entity = look_up(table, id);
	return entity && entity->exists ? entity : NULL;
}

static void add_to_bucket(struct entity_table *table, struct local_entity *entity)
{
	struct local_entity **bucket = bucket_of(table, entity->id);
	entity->next_in_bucket = *bucket;
	*bucket = entity;
}

static bool grow(struct entity_table *table)
{
	uint32_t count = (uint32_t)max(2 * (uint64_t)table->bucket_count, FIRST_BUCKETS);
	struct local_entity **buckets =
		count <= LOCAL_ENTITIES_MAX ? calloc(count, sizeof(struct local_entity *)) : NULL;
	if (!buckets)
		return false;
	free(table->buckets);
	table->buckets = buckets;
	table->bucket_count = count;
	for_each_local_entity (entity, table)
		add_to_bucket(table, entity);
	return true;
}

struct local_entity *entity_table_get_or_add(struct entity_table *table, uint32_t id)
{
	struct local_entity *entity = look_up(table, id);
	if (entity || (table->count == table->bucket_count && !grow(table)))
		return entity;
	entity = calloc(1, table->points_offset + INTERPOLATION_POINTS * table->point_bytes);
	if (!entity)
		return NULL;
	entity->id = id;
	entity->interpolation.point_bytes = table->point_bytes;
	entity->interpolation.points = (uint8_t *)entity + table->points_offset;
	for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
		list_init(&entity->links[queue]);
	entity_table_queue(table, QUEUE_ALL, entity);
	add_to_bucket(table, entity);
	table->count++;
	return entity;
}

void entity_table_release(struct entity_table *table, struct local_entity *entity)
{
	if (entity->exists || entity->retained || list_is_linked(&entity->links[QUEUE_EVENTS]) ||
	    list_is_linked(&entity->links[QUEUE_REMOVED]))
		return;
	struct local_entity **link = bucket_of(table, entity->id);
	while (*link != entity)
		link = &(*link)->next_in_bucket;
	*link = entity->next_in_bucket;
	list_remove(&entity->links[QUEUE_UNSENT]);
	list_remove(&entity->links[QUEUE_ALL]);
	table->count--;
	free(entity);
}

void local_entity_begin(const struct entity_table *table, struct local_entity *entity)
{
	assert(!entity->exists);
	memset(entity->written_by, 0, table->schema.count * sizeof *entity->written_by);
	for (unsigned index = 0; index < table->schema.count; index++)
		if (!(entity->retained >> index & 1))
			local_entity_store(table, entity, index, local_entity_blank(table, index));
	list_remove(&entity->links[QUEUE_REMOVED]);
	entity->exists = true;
	entity->stale = entity->orphan = entity->given = entity->jump_unsent = false;
	entity->jumps = 0;
	entity->changed = entity->retained;
	local_entity_jump(table, entity);
}

struct bytes local_entity_value(const struct entity_table *table, const struct local_entity *entity,
				unsigned property)
{
	assert(property < table->schema.count);
	const struct property *shape = &table->schema.properties[property];
	struct reader stored = reader_of((const uint8_t *)entity + table->offsets[property],
					 property_bytes(shape));
	return property_read(shape, &stored);
}

static bool has_value(const struct entity_table *table, const struct local_entity *entity,
		      unsigned property, struct bytes value)
{
	struct bytes stored = local_entity_value(table, entity, property);
	return stored.size == value.size &&
	       (!value.size || !memcmp(stored.data, value.data, value.size));
}

bool local_entity_store(const struct entity_table *table, struct local_entity *entity,
			unsigned property, struct bytes value)
{
	if (has_value(table, entity, property, value))
		return false;
	const struct property *shape = &table->schema.properties[property];
	struct writer stored =
		writer_of((uint8_t *)entity + table->offsets[property], property_bytes(shape));
	property_write(shape, &stored, value);
	return true;
}

struct bytes local_entity_blank(const struct entity_table *table, unsigned property)
{
	static const uint8_t ZEROS[ENTITY_BYTES_MAX];
	struct reader zeros = reader_of(ZEROS, sizeof ZEROS);
	return property_read(&table->schema.properties[property], &zeros);
}

bool local_entity_is_blank(const struct entity_table *table, const struct local_entity *entity,
			   unsigned property)
{
	return has_value(table, entity, property, local_entity_blank(table, property));
}

void local_entity_jump(const struct entity_table *table, struct local_entity *entity)
{
	interpolation_jump(&entity->interpolation, (uint8_t *)entity + table->values_offset);
}

void local_entity_fix(const struct entity_table *table, struct local_entity *entity,
		      unsigned property)
{
	if (table->numeric >> property & 1)
		interpolation_fix(&entity->interpolation,
				  table->offsets[property] - table->values_offset,
				  local_entity_value(table, entity, property));
}

void local_entity_glide(const struct entity_table *table, struct local_entity *entity,
			uint64_t at_us, uint64_t now_us)
{
	interpolation_add(&entity->interpolation, (uint8_t *)entity + table->values_offset, at_us,
			  now_us);
}
