#include "control/api/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/text.h"
#include "control/base/memory.h"

const char *value_kind(const json_t *value)
{
	static const char *const KINDS[] = {
		[JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
		[JSON_INTEGER] = "a number", [JSON_REAL] = "a number",  [JSON_TRUE] = "true",
		[JSON_FALSE] = "false",      [JSON_NULL] = "null",
	};
	return KINDS[json_typeof(value)];
}

bool value_to_number(uint64_t *number, const json_t *value, uint64_t min, uint64_t max,
		     struct error *error)
{
	double real = json_number_value(value);
	if (!json_is_number(value))
		return fail(error, "got %s; give a whole number in %" PRIu64 "..%" PRIu64 "%s",
			    value_kind(value), min, max,
			    json_is_string(value) ? ", without quotes" : "");
	if (real < (double)min || real > (double)max)
		return fail(error, "%.15g is outside %" PRIu64 "..%" PRIu64, real, min, max);
	if (real != floor(real))
		return fail(error, "%.15g is not a whole number; round it", real);
	*number = (uint64_t)real;
	return true;
}

bool value_to_name(const char **name, const json_t *value, size_t max, struct error *error)
{
	size_t size = json_string_length(value);
	if (!json_is_string(value))
		return fail(error, "got %s; give a string%s", value_kind(value),
			    json_is_number(value) ? ", by putting it in quotes" : "");
	if (!size)
		return fail(error, "is empty; give 1 to %zu bytes", max);
	if (size > max)
		return fail(error, "is %zu bytes of UTF-8; shorten it to %zu", size, max);
	if (text_has_control(json_string_value(value), size))
		return fail(error, "has a control character, such as a line break; remove it");
	*name = json_string_value(value);
	return true;
}

bool value_to_id(const char **name, const json_t *value, size_t max, json_t *encoded,
		 struct error *error)
{
	/* Lua's cjson rounds to 14 digits, and then writes an exponent. */
	static const double EXACT_BELOW = 1e14;
	double real = json_number_value(value);

	if (json_is_real(value) && (real != floor(real) || fabs(real) >= EXACT_BELOW))
		return fail(error,
			    "%.15g is not whole, or may have lost digits; give the id as a string",
			    real);
	if (json_is_number(value)) {
		json_t *digits =
			must(json_sprintf("%lld", json_is_real(value) ? (json_int_t)real
								      : json_integer_value(value)));
		json_array_append_new(encoded, digits);
		value = digits;
	}
	return value_to_name(name, value, max, error);
}

bool value_spells(const char *written, const char *word)
{
	for (;; written++, word++) {
		written += *written == '_' || *written == '-';
		word += *word == '_';
		if (tolower((unsigned char)*written) != *word)
			return false;
		if (!*word)
			return true;
	}
}

bool value_to_choice(unsigned *choice, const json_t *value, const char *const *words,
		     struct error *error)
{
	const char *text = json_string_value(value);
	for (unsigned i = 0; text && words[i]; i++) {
		if (value_spells(text, words[i]) && strlen(text) == json_string_length(value)) {
			*choice = i;
			return true;
		}
	}
	if (text)
		fail(error, "\"%.64s\" is unknown; use", text);
	else
		fail(error, "got %s; use", value_kind(value));
	for (unsigned i = 0; words[i]; i++) {
		const char *joint = words[i + 1] ? "," : " or";
		fail(error, "%s%s \"%s\"", error->text, i ? joint : "", words[i]);
	}
	return false;
}

bool value_to_role(struct requested_seat *player, const json_t *value, struct error *error)
{
	static const char *const WORDS[] = {ROLES(AS_WORD) NULL};
	unsigned role = 0;
	player->role_given = value_to_choice(&role, value, WORDS, error);
	player->role = role;
	return player->role_given;
}

bool value_to_real(double *real, const json_t *value, double min, double max, struct error *error)
{
	*real = json_number_value(value);
	if (!json_is_number(value))
		return fail(error, "got %s; give a number%s", value_kind(value),
			    json_is_string(value) ? ", without quotes" : "");
	return (*real >= min && *real <= max) ||
	       fail(error, "%.15g is outside %.10g..%.10g", *real, min, max);
}

bool value_is_empty(const json_t *value)
{
	return json_is_array(value) ? !json_array_size(value)
				    : json_is_object(value) && !json_object_size(value);
}

/* The first member that spells `key`, as an iterator. */
static void *find_member(const json_t *object, const char *key)
{
	json_t *members = (json_t *)object;
	void *at = json_object_iter(members);
	while (at && !value_spells(json_object_iter_key(at), key))
		at = json_object_iter_next(members, at);
	return at;
}

const json_t *value_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_iter_value(find_member(object, key));
	return json_is_null(value) ? NULL : value;
}

bool value_check_once(const json_t *object, const char *written, const char *key,
		      struct error *error)
{
	const char *first = json_object_iter_key(find_member(object, key));
	return strcmp(first, written) == 0 ||
	       fail(error, "%s: is there twice, as \"%s\" and \"%s\"; remove one", key, first,
		    written);
}

bool value_check_keys(const json_t *object, const char *const *keys, struct error *error)
{
	json_t *members = (json_t *)object;
	for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
		struct suggestion suggestion = {.typed = json_object_iter_key(at)};
		const char *const *key = keys;
		for (; *key && !value_spells(suggestion.typed, *key); key++)
			suggestion_consider(&suggestion, *key);
		if (*key && !value_check_once(object, suggestion.typed, *key, error))
			return false;
		if (*key)
			continue;
		if (suggestion.best)
			return fail(error, "%.64s: unknown field; did you mean \"%s\"?",
				    suggestion.typed, suggestion.best);
		fail(error, "%.64s: unknown field; remove it, or use one of", suggestion.typed);
		for (key = keys; *key; key++)
			fail(error, "%s%s %s", error->text, key == keys ? "" : ",", *key);
		return false;
	}
	return true;
}

/* With the fewest digits that keep every number, so that 0.1 stays 0.1. */
static json_t *encode(const json_t *value)
{
	enum { SAFE_DIGITS = 15, EXACT_DIGITS = 17 };
	json_t *encoded = NULL;

	for (unsigned digits = SAFE_DIGITS; !encoded; digits++) {
		char *text = must(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY |
							    JSON_REAL_PRECISION(digits)));
		bool last = digits == EXACT_DIGITS || strlen(text) > METADATA_BYTES_MAX;
		json_t *back =
			last ? NULL : json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
		if (last || json_equal(value, back))
			encoded = must(json_string(text));
		json_decref(back);
		free(text);
	}
	return encoded;
}

bool value_to_metadata(struct bytes *metadata, const json_t *value, json_t *encoded,
		       struct error *error)
{
	if (!json_is_string(value)) {
		json_t *text = encode(value);
		json_array_append_new(encoded, text);
		value = text;
	}
	*metadata = (struct bytes){(const uint8_t *)json_string_value(value),
				   json_string_length(value)};
	if (metadata->size <= METADATA_BYTES_MAX)
		return true;
	return fail(error, "is %zu bytes; shorten it to %d, or pass a key to the data instead",
		    metadata->size, METADATA_BYTES_MAX);
}
