/* One property of a schema. */
#include <float.h>
#include <math.h>

#include "control/api/schema.h"
#include "control/api/values.h"
#include "control/base/memory.h"
#include "protocol/quantize.h"

static bool read_party(uint8_t *parties, const json_t *value, struct error *error)
{
	/* In the order of their bits. */
	static const char *const WORDS[] = {"everyone", "owner", "host", "authority", NULL};
	unsigned bit;
	if (!value_to_choice(&bit, value, WORDS, error))
		return false;
	*parties |= 1U << bit;
	return true;
}

bool schema_parties_read(uint8_t *parties, const json_t *value, bool has_host, struct error *error)
{
	*parties = 0;
	if (!json_is_array(value) && !read_party(parties, value, error))
		return false;
	for (size_t i = 0; i < json_array_size(value); i++)
		if (!read_party(parties, json_array_get(value, i), error))
			return false;
	if (!*parties)
		return fail(error,
			    "is empty; name a party, or \"authority\" to leave all players out");
	return has_host || !(*parties & PARTY_HOST) ||
	       fail(error, "names the host, but the room has none; add \"host\":true to the "
			   "request, or name another party");
}

/* `value` is NULL if the member is absent. */
#define MEMBER_READER(member) \
	static bool take_##member(struct property *property, const json_t *value, \
				  struct error *error)

MEMBER_READER(name)
{
	const char *name;
	if (!value)
		return fail(error, "missing; add it, as in \"name\":\"hp\"");
	if (!value_to_name(&name, value, PROPERTY_NAME_BYTES_MAX, error))
		return false;
	format_into(property->name, sizeof property->name, "%s", name);
	return true;
}

MEMBER_READER(type)
{
#define AS_TYPE_NAME(symbol, name, bytes) name,
	const char *words[] = {PROPERTY_TYPES(AS_TYPE_NAME)};
	unsigned type;
	words[TYPE_FIXED] = NULL; /* a precision makes it */
	if (!value)
		return fail(error, "missing; add it, as in \"type\":\"u8\"");
	if (!value_to_choice(&type, value, words, error))
		return false;
	property->type = (uint8_t)type;
	property_type_range(type, &property->min, &property->max);
	return true;
}

MEMBER_READER(length)
{
	uint64_t length = 1, max = ENTITY_BYTES_MAX / property_element_bytes(property->type);
	if (property->type == TYPE_QUATERNION) {
		property->length = QUATERNION_ELEMENTS;
		return !value || json_number_value(value) == QUATERNION_ELEMENTS ||
		       fail(error, "a quaternion always has 4 elements; remove it");
	}
	if (!value && property_is_sized(property))
		return fail(error,
			    "missing; give the most bytes that it holds, as in \"length\":32");
	if (value && !value_to_number(&length, value, 1, max, error))
		return false;
	property->length = (uint16_t)length;
	return true;
}

static bool read_bound(double *bound, enum property_type type, const json_t *value,
		       struct error *error)
{
	double min, max;
	if (type == TYPE_BYTES)
		return fail(error, "bytes have no range; remove it, or use the type \"u8\"");
	if (type > TYPE_BYTES)
		return fail(error, "the type %s has no range; remove it", property_type_name(type));
	property_type_range(type, &min, &max);
	if (!value_to_real(bound, value, min, max, error))
		return json_is_number(value) &&
		       fail(error,
			    "%s, which is all that %s holds; keep within it, or change the type",
			    error->text, property_type_name(type));
	/* As a client would round it: the f32 nearest to 0.1 is above 0.1. */
	if (type == TYPE_F32)
		*bound = (float)*bound;
	else if (*bound != floor(*bound))
		return fail(error, "%.15g is not a whole number; round it, or use the type \"f32\"",
			    *bound);
	return true;
}

MEMBER_READER(min)
{
	return !value || read_bound(&property->min, property->type, value, error);
}

MEMBER_READER(max)
{
	if (value && !read_bound(&property->max, property->type, value, error))
		return false;
	return property->min <= property->max ||
	       fail(error, "%.10g is below min, which is %.10g; swap them", property->max,
		    property->min);
}

MEMBER_READER(precision)
{
	static const double ROTATION_DEFAULT = 0.001, ROTATION_MAX = 0.5;
	bool is_rotation = property_is_quantized(property);
	double precision = ROTATION_DEFAULT;
	if (!value && !is_rotation)
		return true;
	if (!is_rotation && property->type != TYPE_F32)
		return fail(error, "the type %s has none; remove it, or use the type \"f32\"",
			    property_type_name(property->type));
	if (value && !value_to_real(&precision, value, 0, FLT_MAX, error))
		return false;
	if (is_rotation && precision > ROTATION_MAX)
		return fail(error, "%g is in radians, and the most is %g; a degree is 0.0175",
			    precision, ROTATION_MAX);
	if (!is_rotation && (property->min == -FLT_MAX || property->max == FLT_MAX))
		return fail(error, "needs a range; give the property a min and a max");
	property->type = is_rotation ? property->type : TYPE_FIXED;
	return quantization_choose(property, precision) ||
	       fail(error, "%g puts a value more than %d steps from 0; raise it", precision,
		    QUANTIZED_STEPS_MAX);
}

static bool read_rights(uint8_t *parties, const json_t *object, const char *key, bool has_host,
			struct error *error)
{
	const json_t *value = value_at(object, key);
	return !value || schema_parties_read(parties, value, has_host, error) ||
	       fail(error, "%s: %s", key, error->text);
}

bool schema_property_read(struct property *property, const json_t *object, bool has_host,
			  struct error *error)
{
	static const char *const KEYS[] = {"name",      "type",  "length", "min", "max",
					   "precision", "write", "see",    NULL};
	/* Of the first keys. Each may use what those before it have read. */
	static bool (*const READERS[])(struct property *, const json_t *, struct error *) = {
		take_name, take_type, take_length, take_min, take_max, take_precision};

	*property = (struct property){.writers = PARTY_OWNER, .readers = PARTY_EVERYONE};
	if (!value_check_keys(object, KEYS, error))
		return false;
	for (size_t i = 0; i < COUNT_OF(READERS); i++)
		if (!READERS[i](property, value_at(object, KEYS[i]), error))
			return fail(error, "%s: %s", KEYS[i], error->text);
	return read_rights(&property->writers, object, "write", has_host, error) &&
	       read_rights(&property->readers, object, "see", has_host, error);
}
