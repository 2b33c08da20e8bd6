/*
 * A bounded, lock-free queue of bytes from one thread to one other. Its memory is mapped twice in a
 * row, so whatever it holds is contiguous: a message is read in place, and never wraps.
 */
#pragma once

#include <stdatomic.h>

#include "common/error.h"
#include "protocol/cursor.h"

enum { CACHE_LINE_BYTES = 64 };

struct byte_ring {
	uint8_t *data;
	size_t capacity;
	_Alignas(CACHE_LINE_BYTES) atomic_size_t written;
	_Alignas(CACHE_LINE_BYTES) atomic_size_t consumed;
};

/* `capacity` is a power of two, and at least a page. */
bool byte_ring_open(struct byte_ring *ring, size_t capacity, struct error *error);

/* Also takes a zeroed ring that was never opened. */
void byte_ring_close(struct byte_ring *ring);

/* For the writer. A push takes both pieces or neither, so the reader sees only whole messages. */
size_t byte_ring_space(const struct byte_ring *ring);
bool byte_ring_push(struct byte_ring *ring, struct bytes head, struct bytes tail);

/* Either side may ask. */
static inline size_t byte_ring_size(const struct byte_ring *ring)
{
	size_t consumed = atomic_load_explicit(&ring->consumed, memory_order_acquire);
	return atomic_load_explicit(&ring->written, memory_order_acquire) - consumed;
}

/* For the reader. The bytes stay valid until they are consumed. */
struct bytes byte_ring_peek(const struct byte_ring *ring);
void byte_ring_consume(struct byte_ring *ring, size_t size);
