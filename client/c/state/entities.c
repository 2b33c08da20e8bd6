/* The game's questions about the schema and entities. */
#include "client/c/state/internal.h"

_Static_assert((int)TICKRELAY_BYTES == TYPE_BYTES, "the public numbers follow the wire's");

static const struct property *property_at(const tickrelay_client *client, int number)
{
	const struct schema *schema = client->replica ? &client->replica->copies.schema : NULL;
	return schema && number >= 0 && number < schema->count ? &schema->properties[number] : NULL;
}

static const struct copy *find(const tickrelay_client *client, uint32_t id)
{
	return client->replica ? copies_find(&client->replica->copies, id) : NULL;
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
	copy_out(out, &full, sizeof full);
	return true;
}

size_t tickrelay_get(const tickrelay_client *client, uint32_t entity, int property, void *value,
		     size_t capacity)
{
	const struct copy *copy = find(client, entity);
	if (!copy || !property_at(client, property))
		return 0;
	struct bytes stored = copy_value(&client->replica->copies, copy, (unsigned)property);
	if (capacity)
		memcpy(value, stored.data, min(stored.size, capacity));
	return stored.size;
}

bool tickrelay_get_entity(const tickrelay_client *client, uint32_t id, tickrelay_entity *out)
{
	const struct copy *copy = find(client, id);
	if (copy && out) {
		tickrelay_entity full = {.owner = copy->owner, .flags = copy->flags};
		copy_out(out, &full, sizeof full);
	}
	return copy;
}

size_t tickrelay_list_entities(const tickrelay_client *client, uint32_t *ids, size_t capacity)
{
	size_t count = 0;
	if (!client->replica)
		return 0;
	for_each_copy (copy, &client->replica->copies) {
		if (copy->exists && count < capacity)
			ids[count] = copy->id;
		count += copy->exists;
	}
	return count;
}

bool tickrelay_interpolate(const tickrelay_client *client, uint32_t entity, uint64_t now_us,
			   float position[3])
{
	const struct copy *copy = find(client, entity);
	if (!copy || client->replica->copies.schema.position == NO_PROPERTY)
		return false;
	trail_follow(&copy->trail, now_us, position);
	return true;
}
