/* A schema's kinds of entity. */
#include "control/api/schema.h"
#include "control/api/values.h"
#include "control/base/memory.h"

#define A_KIND "{\"name\":\"crate\",\"properties\":[\"position\"]}"

static bool read_name(struct kind *kind, const struct schema *schema, const json_t *value,
		      struct error *error)
{
	const char *name;
	if (!value)
		return fail(error, "missing; add it, as in \"name\":\"crate\"");
	if (!value_to_name(&name, value, PROPERTY_NAME_BYTES_MAX, error))
		return false;
	for (const struct kind *earlier = schema->kinds; earlier < kind; earlier++)
		if (strcmp(earlier->name, name) == 0)
			return fail(error, "\"%s\" is there twice; names must differ", name);
	format_into(kind->name, sizeof kind->name, "%s", name);
	return true;
}

static bool read_properties(struct kind *kind, const struct schema *schema, const json_t *list,
			    struct error *error)
{
	if (!json_is_array(list) && !(list && value_is_empty(list)))
		return fail(error, "%s%s; list their names, as in [\"position\"]",
			    list ? "got " : "missing", list ? value_kind(list) : "");
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *name;
		if (!value_to_name(&name, json_array_get(list, i), PROPERTY_NAME_BYTES_MAX, error))
			return false;
		uint8_t index = schema_find_property(schema, name);
		if (index == NO_PROPERTY)
			return fail(error, "none is named \"%s\"; add it to the schema's", name);
		kind->properties |= UINT32_C(1) << index;
	}
	return true;
}

static bool read_take(struct kind *kind, const json_t *value, struct error *error)
{
	static const char *const WORDS[] = {"never", "from_host", "from_anyone", NULL};
	unsigned rule = TAKE_NEVER;
	bool is_known = !value || value_to_choice(&rule, value, WORDS, error);
	kind->take = (uint8_t)rule;
	return is_known;
}

/* A player sees from its avatar, so one that could be a bullet would see from anywhere. */
static bool read_avatar(struct schema *schema, const json_t *value, struct error *error)
{
	unsigned index = schema->kind_count - 1U;
	if (value && !json_is_boolean(value))
		return fail(error, "got %s; give true or false", value_kind(value));
	if (value ? json_is_false(value) : index > 0)
		schema->non_avatar_kinds |= (uint16_t)(1U << index);
	return true;
}

static bool read_kind(struct schema *schema, const json_t *object, bool has_host,
		      struct error *error)
{
	static const char *const KEYS[] = {"name", "properties", "spawn", "take", "avatar", NULL};
	struct kind *kind = &schema->kinds[schema->kind_count++];
	kind->spawners = schema->spawners;
	if (!value_check_keys(object, KEYS, error))
		return false;
	if (!read_name(kind, schema, value_at(object, "name"), error))
		return fail(error, "name: %s", error->text);
	if (!read_properties(kind, schema, value_at(object, "properties"), error))
		return fail(error, "properties: %s", error->text);
	if (!read_take(kind, value_at(object, "take"), error))
		return fail(error, "take: %s", error->text);
	if (!read_avatar(schema, value_at(object, "avatar"), error))
		return fail(error, "avatar: %s", error->text);
	return schema_spawners_read(&kind->spawners, value_at(object, "spawn"), has_host, error);
}

bool schema_kinds_read(struct schema *schema, const json_t *list, bool has_host,
		       struct error *error)
{
	if (!list || value_is_empty(list))
		return true;
	if (!json_is_array(list))
		return fail(error, "kinds: got %s; give an array, such as [" A_KIND "]",
			    value_kind(list));
	if (json_array_size(list) > KINDS_MAX)
		return fail(error, "kinds: has %zu entries; give at most %d", json_array_size(list),
			    KINDS_MAX);
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *object = json_array_get(list, i);
		if (!json_is_object(object))
			return fail(error, "kinds[%zu]: got %s; give an object, such as " A_KIND, i,
				    value_kind(object));
		if (!read_kind(schema, object, has_host, error))
			return fail(error, "kinds[%zu].%s", i, error->text);
	}
	return true;
}
