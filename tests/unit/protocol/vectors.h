/* Reading the fields of docs/reference/protocol-vectors.json. */
#pragma once

#include <jansson.h>
#include <sodium.h>

#include "tests/unit/protocol/checks.h"

/* Each gives 0 or nothing for a field that is absent. */
static inline uint64_t number(const json_t *object, const char *name)
{
	return (uint64_t)json_integer_value(json_object_get(object, name));
}

static inline const char *text(const json_t *object, const char *name)
{
	return json_string_value(json_object_get(object, name)) ?: "";
}

static inline struct bytes hex(const json_t *object, const char *name)
{
	static uint8_t arena[64 * 1024];
	static size_t used;
	const char *digits = text(object, name);
	struct bytes bytes = {arena + used, 0};
	assert_int_equal(sodium_hex2bin(arena + used, sizeof arena - used, digits, strlen(digits),
					NULL, &bytes.size, NULL),
			 0);
	used += bytes.size;
	return bytes;
}
