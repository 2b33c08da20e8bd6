/* A settings file with only some of another's keys, for a program that must not see the rest. */
#pragma once

#include "common/config.h"

typedef bool config_key_filter(enum config_key key);

/*
 * Prints the keys that `wanted` accepts. Each keeps its line's number, so that an error points at
 * the right line of the original. Relative paths are joined to the original's folder.
 */
bool config_print_excerpt(FILE *out, const char *path, config_key_filter *wanted,
			  struct error *error);
