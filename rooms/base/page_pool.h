/*
 * The memory of `history_mb`. A room reserves a run of pages for its whole life, and its logs
 * borrow single pages while they need more.
 */
#pragma once

#include <stddef.h>

#include "protocol/assert.h"
#include "rooms/base/extents.h"
#include "rooms/base/host.h"

struct page_pool {
	uint8_t *memory;
	struct extents extents;
	uint32_t borrowed;
};

static inline uint8_t *page_pool_at(const struct page_pool *pool, uint32_t index)
{
	return pool->memory + (size_t)index * LOG_PAGE_BYTES;
}

/* A page must be free. */
static inline uint32_t page_pool_borrow(struct page_pool *pool)
{
	uint32_t index;
	bool taken = extents_take(&pool->extents, 1, &index);
	assert(taken);
	pool->borrowed++;
	return index;
}

static inline void page_pool_return(struct page_pool *pool, uint32_t index)
{
	extents_give_back(&pool->extents, index, 1);
	pool->borrowed--;
}

/* The last quarter of what is not reserved is kept for new rooms and for connected seats. */
static inline bool page_pool_is_low(const struct page_pool *pool)
{
	return pool->borrowed >= 3 * (uint64_t)pool->extents.free;
}
