/* What the authority and the players agree on. */
#pragma once

#include <stdint.h>

enum { MAP_WIDTH = 16, MAP_HEIGHT = 8, PATH_TILES_MAX = MAP_WIDTH * MAP_HEIGHT, TILES_PER_S = 10 };

/* The property "path" is an array of these, from start to goal. It is empty at rest. */
struct tile {
	uint8_t x, y;
};

/* Message kinds. Each carries one tile. */
enum { CLICK, NO_WAY };
