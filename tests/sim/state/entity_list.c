#include "tests/sim/state/entity_list.h"

#include <stdio.h>
#include <stdlib.h>

struct thing *things_find(const struct things *things, uint32_t id)
{
	for_each_thing(thing, things) if (thing->id == id) return thing;
	return NULL;
}

struct thing *things_add(struct things *things, const struct thing *thing)
{
	if (things->count == things->capacity) {
		things->capacity = 2 * things->capacity + 16;
		struct thing *all = realloc(things->all, things->capacity * sizeof *all);
		if (!all)
			abort();
		things->all = all;
	}
	things->all[things->count] = *thing;
	return &things->all[things->count++];
}

void things_remove(struct things *things, struct thing *thing)
{
	memmove(thing, &things->all[--things->count], sizeof *thing);
}

void things_copy(struct things *to, const struct things *from)
{
	to->count = 0;
	for_each_thing(thing, from) things_add(to, thing);
}

void things_clear(struct things *things)
{
	free(things->all);
	*things = (struct things){0};
}

static size_t offset_of(const struct schema *schema, unsigned property)
{
	size_t offset = 0;
	for (unsigned i = 0; i < property; i++)
		offset += property_bytes(&schema->properties[i]);
	return offset;
}

struct thing thing_blank(const struct schema *schema, uint32_t id, uint16_t owner, uint8_t flags)
{
	struct thing thing = {.id = id, .owner = owner, .flags = flags};
	for (unsigned i = 0; i < schema->count; i++)
		if (schema->properties[i].type != TYPE_BYTES)
			thing.sizes[i] = (uint16_t)property_bytes(&schema->properties[i]);
	return thing;
}

struct bytes thing_get(const struct schema *schema, const struct thing *thing, unsigned property)
{
	return (struct bytes){thing->values + offset_of(schema, property), thing->sizes[property]};
}

void thing_set(const struct schema *schema, struct thing *thing, unsigned property,
	       struct bytes value)
{
	thing->sizes[property] = (uint16_t)value.size;
	if (value.size)
		memcpy(thing->values + offset_of(schema, property), value.data, value.size);
}

struct point thing_position(const struct schema *schema, const struct thing *thing)
{
	const struct property *position = &schema->properties[schema->position];
	const uint8_t *value = thing_get(schema, thing, schema->position).data;
	return (struct point){property_element(position, value, 0),
			      property_element(position, value, 1)};
}

uint32_t thing_read(const struct schema *schema, struct thing *thing, struct reader *values)
{
	uint32_t mask = mask_read(schema, values);
	for_each_bit (i, mask)
		thing_set(schema, thing, i, property_read(&schema->properties[i], values));
	return mask;
}

uint32_t thing_compare(const struct schema *schema, const struct thing *a, const struct thing *b)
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

void thing_print(const struct schema *schema, const char *label, const struct thing *thing)
{
	if (!thing) {
		fprintf(stderr, "%s: nothing\n", label);
		return;
	}
	fprintf(stderr, "%s: %#x of %u, flags %u:", label, thing->id, thing->owner, thing->flags);
	for (unsigned i = 0; i < schema->count; i++) {
		struct bytes value = thing_get(schema, thing, i);
		fprintf(stderr, " %u=", i);
		for (size_t at = 0; at < value.size && at < 8; at++)
			fprintf(stderr, "%02x", value.data[at]);
	}
	fputc('\n', stderr);
}

void element_store(const struct property *property, uint8_t *value, unsigned index, double number)
{
	size_t size = property_element_bytes(property->type);
	if (property->type == TYPE_F32)
		memcpy(value + index * size, &(float){(float)number}, size);
	else
		memcpy(value + index * size, &(int64_t){(int64_t)number}, size);
}
