/* The game's questions about the schema and entities. */
#include "client/c/state/internal.h"

_Static_assert((int)TICKRELAY_QUATERNION == TYPE_QUATERNION,
	       "the public numbers follow the wire's");

static const struct property *property_at(const tickrelay_client *client, int number)
{
	const struct schema *schema = client->replica ? &client->replica->table.schema : NULL;
	return schema && number >= 0 && number < schema->count ? &schema->properties[number] : NULL;
}

static const struct local_entity *find(const tickrelay_client *client, uint32_t id)
{
	return client->replica ? entity_table_find(&client->replica->table, id) : NULL;
}

int tickrelay_find_property(const tickrelay_client *client, const char *name)
{
	const struct property *property;
	for (int number = 0; (property = property_at(client, number)); number++)
		if (strcmp(property->name, name) == 0)
			return number;
	return -1;
}

bool tickrelay_get_property(const tickrelay_client *client, int number, tickrelay_property *out)
{
	const struct property *property = property_at(client, number);
	if (!property)
		return false;
	tickrelay_property full = {.name = property->name,
				   .type = property->type == TYPE_FIXED ? TICKRELAY_F32
									: property->type,
				   .length = property->length,
				   .step = property->quantization.step};
	export_struct(out, &full, sizeof full);
	return true;
}

static const struct kind *kind_at(const tickrelay_client *client, int number)
{
	const struct schema *schema = client->replica ? &client->replica->table.schema : NULL;
	return schema && number >= 0 && number < schema->kind_count ? &schema->kinds[number] : NULL;
}

int tickrelay_find_kind(const tickrelay_client *client, const char *name)
{
	const struct kind *kind;
	for (int number = 0; (kind = kind_at(client, number)); number++)
		if (strcmp(kind->name, name) == 0)
			return number;
	return -1;
}

bool tickrelay_get_kind(const tickrelay_client *client, int number, tickrelay_kind *out)
{
	const struct kind *kind = kind_at(client, number);
	if (!kind)
		return false;
	tickrelay_kind full = {.name = kind->name, .properties = kind->properties};
	export_struct(out, &full, sizeof full);
	return true;
}

size_t tickrelay_get(const tickrelay_client *client, uint32_t entity, int property, void *value,
		     size_t capacity)
{
	const struct local_entity *local = find(client, entity);
	const struct property *shape = property_at(client, property);
	if (!local || !shape)
		return 0;
	float elements[ELEMENTS_MAX];
	struct bytes stored =
		local_entity_value(&client->replica->table, local, (unsigned)property);
	if (property_is_quantized(shape)) {
		for (unsigned i = 0; i < shape->length; i++)
			elements[i] = (float)property_element(shape, stored.data, i);
		stored =
			(struct bytes){(const uint8_t *)elements, shape->length * sizeof *elements};
	}
	if (capacity)
		memcpy(value, stored.data, min(stored.size, capacity));
	if (shape->type == TYPE_STRING && stored.size < capacity)
		((char *)value)[stored.size] = 0;
	return stored.size;
}

bool tickrelay_get_entity(const tickrelay_client *client, uint32_t id, tickrelay_entity *out)
{
	const struct local_entity *entity = find(client, id);
	if (entity && out) {
		tickrelay_entity full = {.owner = entity->owner,
					 .flags = entity->flags & ENTITY_FLAGS,
					 .kind = entity->flags >> ENTITY_KIND_SHIFT};
		export_struct(out, &full, sizeof full);
	}
	return entity;
}

size_t tickrelay_list_entities(const tickrelay_client *client, uint32_t *ids, size_t capacity)
{
	size_t count = 0;
	if (!client->replica)
		return 0;
	for_each_local_entity (entity, &client->replica->table) {
		if (entity->exists && count < capacity)
			ids[count] = entity->id;
		count += entity->exists;
	}
	return count;
}

size_t tickrelay_interpolate_property(const tickrelay_client *client, uint32_t entity, int property,
				      uint64_t now_us, float *elements, size_t capacity)
{
	const struct local_entity *local = find(client, entity);
	const struct property *shape = property_at(client, property);
	if (!local || !shape || !property_is_numeric(shape))
		return 0;
	const struct entity_table *table = &client->replica->table;
	interpolation_sample(&local->interpolation, shape,
			     table->offsets[property] - table->values_offset, now_us, elements,
			     min(capacity, shape->length));
	return shape->length;
}

bool tickrelay_interpolate(const tickrelay_client *client, uint32_t entity, uint64_t now_us,
			   float position[3])
{
	int property = client->replica ? client->replica->table.schema.position : NO_PROPERTY;
	size_t length =
		tickrelay_interpolate_property(client, entity, property, now_us, position, 3);
	if (length == 2)
		position[2] = 0;
	return length;
}
