#include "tests/sim/state/entity_list.h"

#include <stdio.h>
#include <stdlib.h>

struct test_entity *entity_list_find(const struct entity_list *entities, uint32_t id)
{
	for_each_entity(entity, entities) if (entity->id == id) return entity;
	return NULL;
}

struct test_entity *entity_list_add(struct entity_list *entities, const struct test_entity *entity)
{
	if (entities->count == entities->capacity) {
		entities->capacity = 2 * entities->capacity + 16;
		struct test_entity *all = realloc(entities->all, entities->capacity * sizeof *all);
		if (!all)
			abort();
		entities->all = all;
	}
	entities->all[entities->count] = *entity;
	return &entities->all[entities->count++];
}

void entity_list_remove(struct entity_list *entities, struct test_entity *entity)
{
	memmove(entity, &entities->all[--entities->count], sizeof *entity);
}

void entity_list_copy(struct entity_list *to, const struct entity_list *from)
{
	to->count = 0;
	for_each_entity(entity, from) entity_list_add(to, entity);
}

void entity_list_clear(struct entity_list *entities)
{
	free(entities->all);
	*entities = (struct entity_list){0};
}

static size_t offset_of(const struct schema *schema, unsigned property)
{
	size_t offset = 0;
	for (unsigned i = 0; i < property; i++)
		offset += property_bytes(&schema->properties[i]);
	return offset;
}

struct test_entity test_entity_blank(const struct schema *schema, uint32_t id, uint16_t owner,
				     uint8_t flags)
{
	struct test_entity entity = {.id = id, .owner = owner, .flags = flags};
	for (unsigned i = 0; i < schema->count; i++)
		if (!property_is_sized(&schema->properties[i]))
			entity.sizes[i] = (uint16_t)property_bytes(&schema->properties[i]);
	return entity;
}

struct bytes test_entity_get(const struct schema *schema, const struct test_entity *entity,
			     unsigned property)
{
	return (struct bytes){entity->values + offset_of(schema, property),
			      entity->sizes[property]};
}

void test_entity_set(const struct schema *schema, struct test_entity *entity, unsigned property,
		     struct bytes value)
{
	entity->sizes[property] = (uint16_t)value.size;
	if (value.size)
		memcpy(entity->values + offset_of(schema, property), value.data, value.size);
}

struct point test_entity_position(const struct schema *schema, const struct test_entity *entity)
{
	const struct property *position = &schema->properties[schema->position];
	const uint8_t *value = test_entity_get(schema, entity, schema->position).data;
	return (struct point){property_element(position, value, 0),
			      property_element(position, value, 1)};
}

uint32_t test_entity_read(const struct schema *schema, struct test_entity *entity,
			  struct reader *values)
{
	uint32_t mask = mask_read(schema, values);
	for_each_bit (i, mask)
		test_entity_set(schema, entity, i, property_read(&schema->properties[i], values));
	return mask;
}

uint32_t test_entity_compare(const struct schema *schema, const struct test_entity *a,
			     const struct test_entity *b)
{
	uint32_t different = 0;
	size_t offset = 0;
	for (unsigned i = 0; i < schema->count; i++) {
		if (a->sizes[i] != b->sizes[i] ||
		    memcmp(a->values + offset, b->values + offset, a->sizes[i]) != 0)
			different |= 1U << i;
		offset += property_bytes(&schema->properties[i]);
	}
	return different;
}

void test_entity_print(const struct schema *schema, const char *label,
		       const struct test_entity *entity)
{
	if (!entity) {
		fprintf(stderr, "%s: nothing\n", label);
		return;
	}
	fprintf(stderr, "%s: %#x of %u, flags %u:", label, entity->id, entity->owner,
		entity->flags);
	for (unsigned i = 0; i < schema->count; i++) {
		struct bytes value = test_entity_get(schema, entity, i);
		fprintf(stderr, " %u=", i);
		for (size_t at = 0; at < value.size && at < 8; at++)
			fprintf(stderr, "%02x", value.data[at]);
	}
	fputc('\n', stderr);
}

void element_store(const struct property *property, uint8_t *value, unsigned index, double number)
{
	size_t size = property_element_bytes(property->type);
	if (property->type == TYPE_F32 || property_is_quantized(property))
		memcpy(value + index * size, &(float){(float)number}, size);
	else
		memcpy(value + index * size, &(int64_t){(int64_t)number}, size);
}

struct kind test_kind(const struct schema *schema, uint8_t flags)
{
	return schema->kind_count
		       ? schema->kinds[flags >> 4]
		       : (struct kind){.spawners = schema->spawners, .properties = UINT32_MAX};
}
