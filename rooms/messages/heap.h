/* A room's small allocations, cut from scratch pages that are freed as soon as they are empty. */
#pragma once

#include "rooms/base/host.h"

enum { HEAP_SIZES = 6 };

struct heap {
	struct engine *engine;
	size_t in_scratch, limit;
	struct slab *open[HEAP_SIZES]; /* the pages that have a free block */
};

/* As a message_store calls them. */
void *heap_take(void *context, size_t size);
void heap_give(void *context, void *memory, size_t size);
