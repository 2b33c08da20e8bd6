/* Hands out runs of consecutive units, such as a room's seats or its pages of history. */
#pragma once

#include "protocol/numbers.h"

struct extents {
	uint64_t *taken; /* a bit for each unit, starting zeroed */
	uint32_t count, free;
	uint32_t next; /* searching on from the last run keeps searches short */
};

bool extents_take(struct extents *extents, uint32_t length, uint32_t *first);
void extents_give_back(struct extents *extents, uint32_t first, uint32_t length);
