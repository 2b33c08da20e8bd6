#include "rooms/base/byte_queue.h"

#include <string.h>

#include "protocol/assert.h"
#include "protocol/numbers.h"

static uint32_t cell_take(struct cell_pool *pool)
{
	pool->free--;
	if (!pool->returned_count)
		return pool->untouched++;
	uint32_t cell = pool->returned;
	pool->returned = pool->cells[cell].next;
	pool->returned_count--;
	return cell;
}

static void cell_give_back(struct cell_pool *pool, uint32_t cell)
{
	pool->cells[cell].next = pool->returned;
	pool->returned = cell;
	pool->returned_count++;
	pool->free++;
}

static size_t cells_held(const struct byte_queue *queue, size_t more_bytes)
{
	return divide_up(queue->skip + queue->size + more_bytes, CELL_BYTES);
}

bool byte_queue_push(struct byte_queue *queue, struct cell_pool *pool, const void *data,
		     size_t size)
{
	if (cells_held(queue, size) - cells_held(queue, 0) > pool->free)
		return false;
	for (const uint8_t *from = data; size;) {
		size_t offset = (queue->skip + queue->size) % CELL_BYTES;
		if (!offset) {
			uint32_t cell = cell_take(pool);
			*(queue->size ? &pool->cells[queue->last].next : &queue->first) = cell;
			queue->last = cell;
		}
		size_t step = min(size, CELL_BYTES - offset);
		memcpy(pool->cells[queue->last].data + offset, from, step);
		queue->size += step;
		from += step;
		size -= step;
	}
	return true;
}

void byte_queue_peek(const struct byte_queue *queue, const struct cell_pool *pool, void *out,
		     size_t size)
{
	assert_slow(size <= queue->size);
	uint32_t cell = queue->first;
	size_t offset = queue->skip;
	for (uint8_t *to = out; size; offset = 0, cell = pool->cells[cell].next) {
		size_t step = min(size, CELL_BYTES - offset);
		memcpy(to, pool->cells[cell].data + offset, step);
		to += step;
		size -= step;
	}
}

void byte_queue_drop(struct byte_queue *queue, struct cell_pool *pool, size_t size)
{
	assert_slow(size <= queue->size);
	size_t held = cells_held(queue, 0);
	queue->size -= size;
	queue->skip = queue->size ? (queue->skip + size) % CELL_BYTES : 0;
	for (; held > cells_held(queue, 0); held--) {
		uint32_t cell = queue->first;
		queue->first = pool->cells[cell].next;
		cell_give_back(pool, cell);
	}
}
