/* First-in first-out byte queues that share one pool of small cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CELL_BYTES = 124 };

struct cell {
	uint32_t next;
	uint8_t data[CELL_BYTES];
};

struct cell_pool {
	struct cell *cells;
	uint32_t free;      /* how many */
	uint32_t untouched; /* the first that has never been used */
	uint32_t returned, returned_count;
};

/* Zeroed, it is empty. */
struct byte_queue {
	uint32_t first, last;
	uint16_t size;
	uint8_t skip; /* bytes of the first cell that have been taken */
};

/* False, with nothing changed, if the pool is short. */
bool byte_queue_push(struct byte_queue *queue, struct cell_pool *pool, const void *data,
		     size_t size);

void byte_queue_peek(const struct byte_queue *queue, const struct cell_pool *pool, void *out,
		     size_t size);
void byte_queue_drop(struct byte_queue *queue, struct cell_pool *pool, size_t size);
