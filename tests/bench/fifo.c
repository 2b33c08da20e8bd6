#include "tests/bench/fifo.h"

#include <stdlib.h>

#include "tests/unit/dataplane/rig.h"

static void grow(struct fifo *fifo)
{
	size_t added = fifo->capacity / 8 + 16, size = fifo->item_bytes;
	uint8_t *items = realloc(fifo->items, (fifo->capacity + added) * size);
	REQUIRE(items);
	memmove(items + (fifo->first + added) * size, items + fifo->first * size,
		(fifo->capacity - fifo->first) * size);
	fifo->items = items;
	fifo->capacity += added;
	fifo->first = (fifo->first + added) % fifo->capacity;
}

void *fifo_push(struct fifo *fifo)
{
	if (fifo->count == fifo->capacity)
		grow(fifo);
	return fifo_at(fifo, fifo->count++);
}
