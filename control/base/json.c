#include "control/base/json.h"

#include <math.h>
#include <sodium.h>

#include "common/text.h"
#include "control/base/memory.h"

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

/* A message that quotes the start of a name may end it in the middle of a character. */
void put_text(json_t *object, const char *key, const char *text)
{
	json_t *value = text ? json_string(text) : json_null();
	if (text && !value)
		value = untrusted_to_json((struct bytes){(const uint8_t *)text, strlen(text)});
	put(object, key, value);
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

/* The size of the harmless character that `at` begins with, or 0. jansson judges what is UTF-8. */
static size_t plain_character_bytes(const uint8_t *at, size_t left)
{
	if (text_control_bytes(at, left))
		return *at == '\t' || *at == '\n';
	if (*at < 0x80)
		return 1;
	size_t size = *at >= 0xf0 ? 4 : 2 + (*at >= 0xe0);
	json_t *character = size <= left ? json_stringn((const char *)at, size) : NULL;
	bool plain = character;
	json_decref(character);
	return plain ? size : 0;
}

json_t *untrusted_to_json(struct bytes bytes)
{
	static const uint8_t REPLACEMENT[] = {0xef, 0xbf, 0xbd};
	size_t capacity = sizeof REPLACEMENT * bytes.size + 1;
	struct writer text = writer_of(allocate_zeroed(capacity), capacity);

	for (size_t at = 0; at < bytes.size;) {
		size_t size = plain_character_bytes(bytes.data + at, bytes.size - at);
		if (size)
			write_bytes(&text, bytes.data + at, size);
		else
			write_bytes(&text, REPLACEMENT, sizeof REPLACEMENT);
		at += size ? size : 1;
	}
	json_t *value = json_string((const char *)text.start);
	free(text.start);
	return value;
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
	char *text = must(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_STYLE));
	json_decref(value);
	return text;
}
