/* The fleet's key file: keys of 64 hex digits, one a line, with blank lines and # comments. */
#pragma once

#include "common/error.h"
#include "protocol/keys.h"

/* Leaves `keys` as it was on failure. No error quotes the file's content. */
bool fleet_keys_load(struct fleet_keys *keys, const char *path, struct error *error);
