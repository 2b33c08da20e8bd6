/* Short ways to build and read JSON. */
#pragma once

#include <jansson.h>

#include "protocol/cursor.h"

/* Fractions are rounded to this many digits, so that they read well. */
#define JSON_STYLE JSON_REAL_PRECISION(9)

void put(json_t *object, const char *key, json_t *value); /* takes `value` */
void put_number(json_t *object, const char *key, uint64_t number);
void put_fraction(json_t *object, const char *key, double fraction);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void put_text(json_t *object, const char *key, const char *text);

json_t *hex_to_json(struct bytes bytes);

/* A string if the bytes are UTF-8, else {"hex": "..."}. */
json_t *opaque_to_json(struct bytes bytes);

/* Always a string. What is not UTF-8, and control characters but tab and newline, become U+FFFD. */
json_t *untrusted_to_json(struct bytes bytes);

/* "" and 0 where the member is missing or of another type. */
const char *text_at(const json_t *object, const char *key);
json_int_t number_at(const json_t *object, const char *key);

/* Compact text for the caller to free. Takes `value`. */
char *json_into_text(json_t *value);
