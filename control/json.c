#include "control/json.h"

#include <math.h>
#include <sodium.h>

#include "control/basics.h"

void put(json_t *object, const char *key, json_t *value)
{
	json_object_set_new(object, key, value);
}

void put_number(json_t *object, const char *key, uint64_t number)
{
	put(object, key, json_integer((json_int_t)number));
}

void put_fraction(json_t *object, const char *key, double fraction)
{
	put(object, key, json_real(round(fraction * 1e4) / 1e4));
}

static json_t *ascii_to_json(const char *text)
{
	char *copy = must(strdup(text));
	for (char *at = copy; *at; at++)
		if (*at & 0x80)
			*at = '?';
	json_t *value = json_string(copy);
	free(copy);
	return value;
}

void put_text(json_t *object, const char *key, const char *text)
{
	json_t *value = text ? json_string(text) : json_null();
	put(object, key, value || !text ? value : ascii_to_json(text));
}

json_t *hex_to_json(struct bytes bytes)
{
	char *text = allocate_zeroed(2 * bytes.size + 1);
	json_t *value =
		json_string(sodium_bin2hex(text, 2 * bytes.size + 1, bytes.data, bytes.size));
	free(text);
	return value;
}

json_t *opaque_to_json(struct bytes bytes)
{
	json_t *text = json_stringn(bytes.size ? (const char *)bytes.data : "", bytes.size);
	return text ? text : json_pack("{so}", "hex", hex_to_json(bytes));
}

const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text ? text : "";
}

json_int_t number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

char *json_into_text(json_t *value)
{
	char *text = must(json_dumps(value, JSON_COMPACT | JSON_STYLE));
	json_decref(value);
	return text;
}
