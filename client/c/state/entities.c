/* The game's questions about the schema and entities. */
#include "client/c/state/internal.h"

_Static_assert((int)TICKRELAY_BYTES == TYPE_BYTES, "the public numbers follow the wire's");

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
	tickrelay_property full = {
		.name = property->name, .type = property->type, .length = property->length};
	export_struct(out, &full, sizeof full);
	return true;
}

size_t tickrelay_get(const tickrelay_client *client, uint32_t entity, int property, void *value,
		     size_t capacity)
{
	const struct local_entity *local = find(client, entity);
	if (!local || !property_at(client, property))
		return 0;
	struct bytes stored =
		local_entity_value(&client->replica->table, local, (unsigned)property);
	if (capacity)
		memcpy(value, stored.data, min(stored.size, capacity));
	return stored.size;
}

bool tickrelay_get_entity(const tickrelay_client *client, uint32_t id, tickrelay_entity *out)
{
	const struct local_entity *entity = find(client, id);
	if (entity && out) {
		tickrelay_entity full = {.owner = entity->owner, .flags = entity->flags};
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

bool tickrelay_interpolate(const tickrelay_client *client, uint32_t entity, uint64_t now_us,
			   float position[3])
{
	const struct local_entity *local = find(client, entity);
	if (!local || client->replica->table.schema.position == NO_PROPERTY)
		return false;
	interpolation_sample(&local->interpolation, now_us, position);
	return true;
}
