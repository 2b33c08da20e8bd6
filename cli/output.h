/* What the command prints, beyond the common tables. */
#pragma once

#include "common/table.h"
#include "control/base/json.h"

/* On one line. */
void print_json(const json_t *value);

/* Adds `key` as UTC text, from `created_unix_ms`. */
void put_creation_time(json_t *object, const char *key);
