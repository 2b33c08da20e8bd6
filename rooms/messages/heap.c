#include "rooms/messages/heap.h"

#include "rooms/room/engine_state.h"

enum { SLAB_HEAD_BYTES = 64 };

static const uint16_t BLOCK_BYTES[HEAP_SIZES] = {64, 128, 288, 576, 1344, 2016};

struct block {
	struct block *next;
};

/* The head of a page whose blocks are all of one size. */
struct slab {
	struct slab *next, **link;
	struct block *free;
	uint32_t carved, in_use;
};

static unsigned size_class(size_t size)
{
	unsigned index = 0;
	while (index < HEAP_SIZES && BLOCK_BYTES[index] < size)
		index++;
	return index;
}

static size_t whole_pages(size_t size)
{
	return divide_up(size, LOG_PAGE_BYTES) * LOG_PAGE_BYTES;
}

/* All rooms' messages together leave a quarter of the core's pool to checkpoints and uploads. */
static void *take_pages(struct heap *heap, size_t size)
{
	const struct extents *pool = &heap->engine->free_scratch;
	if (heap->in_scratch + whole_pages(size) > heap->limit || pool->free < pool->count / 4)
		return NULL;
	void *memory = scratch_alloc(heap->engine, size);
	heap->in_scratch += memory ? whole_pages(size) : 0;
	return memory;
}

static void give_back(struct heap *heap, void *memory, size_t size)
{
	heap->in_scratch -= whole_pages(size);
	scratch_free(heap->engine, memory, size);
}

static void list(struct slab **first, struct slab *slab)
{
	slab->next = *first;
	slab->link = first;
	if (slab->next)
		slab->next->link = &slab->next;
	*first = slab;
}

static void unlist(struct slab *slab)
{
	*slab->link = slab->next;
	if (slab->next)
		slab->next->link = slab->link;
}

static bool is_full(const struct slab *slab, unsigned index)
{
	return !slab->free && slab->carved + BLOCK_BYTES[index] > LOG_PAGE_BYTES;
}

void *heap_take(void *context, size_t size)
{
	struct heap *heap = context;
	unsigned index = size_class(size);
	if (index == HEAP_SIZES)
		return take_pages(heap, size);
	struct slab *slab = heap->open[index];
	if (!slab) {
		slab = take_pages(heap, LOG_PAGE_BYTES);
		if (!slab)
			return NULL;
		*slab = (struct slab){.carved = SLAB_HEAD_BYTES};
		list(&heap->open[index], slab);
	}
	void *memory = slab->free;
	if (memory) {
		slab->free = slab->free->next;
	} else {
		memory = (uint8_t *)slab + slab->carved;
		slab->carved += BLOCK_BYTES[index];
	}
	slab->in_use++;
	if (is_full(slab, index))
		unlist(slab);
	return memory;
}

void heap_give(void *context, void *memory, size_t size)
{
	struct heap *heap = context;
	unsigned index = size_class(size);
	if (index == HEAP_SIZES) {
		give_back(heap, memory, size);
		return;
	}
	struct slab *slab = (void *)((uint8_t *)memory - (uintptr_t)memory % LOG_PAGE_BYTES);
	struct block *block = memory;
	if (is_full(slab, index))
		list(&heap->open[index], slab);
	block->next = slab->free;
	slab->free = block;
	if (!--slab->in_use) {
		unlist(slab);
		give_back(heap, slab, LOG_PAGE_BYTES);
	}
}
