/* The kinds of value in a request. An error has the cause and the fix; callers add the field. */
#pragma once

#include "control/api/request.h"

/* Also 15.0, since some languages have no other way to write 15. */
bool value_to_number(uint64_t *number, const json_t *value, uint64_t min, uint64_t max,
		     struct error *error);

/* Text in any script, of 1 to `max` bytes, without control characters. */
bool value_to_name(const char **name, const json_t *value, size_t max, struct error *error);

/* A name, or a whole number's digits, which the array `encoded` then holds. */
bool value_to_id(const char **name, const json_t *value, size_t max, json_t *encoded,
		 struct error *error);

/* Encoders write tick_hz as their language would: tickHz, TickHz, TICK_HZ or tick-hz. */
bool value_spells(const char *written, const char *word);

/* `words` ends with NULL. */
bool value_to_choice(unsigned *choice, const json_t *value, const char *const *words,
		     struct error *error);

bool value_to_role(struct requested_seat *player, const json_t *value, struct error *error);

bool value_to_real(double *real, const json_t *value, double min, double max, struct error *error);

/* [] or {}, which Lua and PHP can't tell apart. */
bool value_is_empty(const json_t *value);

/* In any spelling. NULL also for null, which many encoders write for a field that is not set. */
const json_t *value_at(const json_t *object, const char *key);

/* Fails if a member before `written`, which spells `key`, does so too. */
bool value_check_once(const json_t *object, const char *written, const char *key,
		      struct error *error);

/* `keys` ends with NULL. The error begins with the member that is not among them. */
bool value_check_keys(const json_t *object, const char *const *keys, struct error *error);

/* A string's bytes, or any other value's compact text, which the array `encoded` then holds. */
bool value_to_metadata(struct bytes *metadata, const json_t *value, json_t *encoded,
		       struct error *error);

/* "a string", "an array" and so on. */
const char *value_kind(const json_t *value);
