/* A queue of items of one size. It grows in small steps, to keep out of the relay's cache. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed but for `item_bytes`. Its user frees `items`. */
struct fifo {
	size_t item_bytes;
	uint8_t *items;
	size_t capacity, first, count;
};

/* The place of a new last item. */
void *fifo_push(struct fifo *fifo);

/* NULL if it holds no more than `index` items. */
static inline void *fifo_at(const struct fifo *fifo, size_t index)
{
	if (index >= fifo->count)
		return NULL;
	size_t place = fifo->first + index;
	return fifo->items +
	       (place < fifo->capacity ? place : place - fifo->capacity) * fifo->item_bytes;
}

static inline void fifo_pop(struct fifo *fifo)
{
	fifo->count--;
	if (++fifo->first == fifo->capacity)
		fifo->first = 0;
}
