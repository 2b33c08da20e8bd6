#include "control/api/schema.h"

#include <stdlib.h>

#include "control/api/values.h"
#include "control/base/memory.h"

#define A_PROPERTY "{\"name\":\"hp\",\"type\":\"u8\"}"

static bool add_property(struct schema *schema, const json_t *value, bool has_host,
			 struct error *error)
{
	unsigned index = schema->count++;
	struct property *property = &schema->properties[index];

	if (!json_is_object(value))
		return fail(error, "properties[%u]: got %s; give an object, such as " A_PROPERTY,
			    index, value_kind(value));
	if (!schema_property_read(property, value, has_host, error))
		return fail(error, "properties[%u].%s", index, error->text);
	for (unsigned earlier = 0; earlier < index; earlier++)
		if (strcmp(schema->properties[earlier].name, property->name) == 0)
			return fail(error,
				    "properties[%u].name: \"%s\" is there twice; names must differ",
				    index, property->name);
	return true;
}

static bool read_properties(struct schema *schema, const json_t *list, bool has_host,
			    struct error *error)
{
	size_t count = json_array_size(list);
	if (!json_is_array(list))
		return fail(error, "properties: %s%s; give an array, such as [" A_PROPERTY "]",
			    list ? "got " : "missing", list ? value_kind(list) : "");
	if (!count || count > PROPERTIES_MAX)
		return fail(error, "properties: has %zu entries; give 1 to %d", count,
			    PROPERTIES_MAX);
	for (size_t i = 0; i < count; i++)
		if (!add_property(schema, json_array_get(list, i), has_host, error))
			return false;
	return schema_entity_bytes(schema) <= ENTITY_BYTES_MAX ||
	       fail(error,
		    "properties: take %zu bytes together, and an entity holds %d; shorten some, or "
		    "send large values as messages",
		    schema_entity_bytes(schema), ENTITY_BYTES_MAX);
}

bool schema_spawners_read(uint8_t *spawners, const json_t *value, bool has_host,
			  struct error *error)
{
	static const char *const WORDS[] = {"everyone", "host", "authority", NULL};
	unsigned unused;
	return !value ||
	       (value_to_choice(&unused, value, WORDS, error) &&
		schema_parties_read(spawners, value, has_host, error)) ||
	       fail(error, "spawn: %s", error->text);
}

static bool read_respawn(struct schema *schema, const json_t *value, struct error *error)
{
	static const char *const WORDS[] = {"move", "anywhere", NULL};
	unsigned choice = 0;
	if (value && !value_to_choice(&choice, value, WORDS, error))
		return fail(error, "respawn: %s", error->text);
	schema->respawns_anywhere = choice;
	return true;
}

static bool read_schema(struct api_request *request, const json_t *object, struct error *error)
{
	static const char *const KEYS[] = {"properties", "position",  "spawn",
					   "respawn",    "cell_size", "max_speed",
					   "walls",      "kinds",     NULL};
	uint8_t blocked[WALL_CELLS_MAX / 8] = {0};
	struct schema schema = {.spawners = PARTY_EVERYONE};
	bool has_host = request->settings.host;

	if (!value_check_keys(object, KEYS, error) ||
	    !read_properties(&schema, value_at(object, "properties"), has_host, error) ||
	    !schema_spawners_read(&schema.spawners, value_at(object, "spawn"), has_host, error) ||
	    !schema_kinds_read(&schema, value_at(object, "kinds"), has_host, error) ||
	    !read_respawn(&schema, value_at(object, "respawn"), error) ||
	    !schema_map_read(&schema, object, blocked, error))
		return false;
	if (schema_outline_bytes(&schema) > OUTLINE_BYTES_MAX)
		return fail(error,
			    "properties: with the kinds, they take %zu bytes to describe, and the "
			    "most is %d; shorten some names",
			    schema_outline_bytes(&schema), OUTLINE_BYTES_MAX);

	struct writer writer = writer_of(must(malloc(SCHEMA_BYTES_MAX)), SCHEMA_BYTES_MAX);
	schema_write(&writer, &schema);
	request->schema = writer_bytes(&writer);
	request->state_kb = schema_memory_kb(&schema, &request->settings, request_seats(request));
	return true;
}

bool schema_field_read(struct api_request *request, struct error *error)
{
	const json_t *value = value_at(request->json, "schema");
	if (request->settings.mode != MODE_STATE)
		return !value || fail(error, "schema: means nothing in a lockstep room; remove it, "
					     "or set \"mode\":\"state\"");
	if (!json_is_object(value))
		return fail(error,
			    "schema: %s%s; a state room needs an object, such as "
			    "{\"properties\":[" A_PROPERTY "]}",
			    value ? "got " : "missing", value ? value_kind(value) : "");
	return read_schema(request, value, error) || fail(error, "schema.%s", error->text);
}
