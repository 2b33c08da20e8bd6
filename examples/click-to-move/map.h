#pragma once

#include "rules.h"

/* A shortest path, both ends included. Gives its length, or 0 if there is none. */
int map_find_path(struct tile start, struct tile goal, struct tile path[PATH_TILES_MAX]);
