#include "dataplane/base/byte_ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/assert.h"

static uint8_t *map_twice(size_t size)
{
	int file = memfd_create("ring", MFD_CLOEXEC);
	if (file < 0)
		return NULL;
	uint8_t *data = ftruncate(file, (off_t)size)
				? MAP_FAILED
				: mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (data != MAP_FAILED && mmap(data + size, size, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
		munmap(data, 2 * size);
		data = MAP_FAILED;
	}
	close(file);
	return data == MAP_FAILED ? NULL : data;
}

bool byte_ring_open(struct byte_ring *ring, size_t capacity, struct error *error)
{
	assert(!(capacity & (capacity - 1)) && capacity >= (size_t)getpagesize());
	*ring = (struct byte_ring){.data = map_twice(capacity), .capacity = capacity};
	if (!ring->data)
		return fail(error, "cannot map a message ring of %zu bytes: %s; free some memory",
			    capacity, strerror(errno));
	/* Now, so that a poll core never waits for the kernel to find a page. */
	memset(ring->data, 0, capacity);
	return true;
}

void byte_ring_close(struct byte_ring *ring)
{
	if (ring->data)
		munmap(ring->data, 2 * ring->capacity);
	ring->data = NULL;
}

static uint8_t *position(const struct byte_ring *ring, size_t count)
{
	return ring->data + (count & (ring->capacity - 1));
}

size_t byte_ring_space(const struct byte_ring *ring)
{
	return ring->capacity - byte_ring_size(ring);
}

bool byte_ring_push(struct byte_ring *ring, struct bytes head, struct bytes tail)
{
	size_t size = head.size + tail.size;
	if (size > byte_ring_space(ring))
		return false;
	size_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
	struct writer writer = writer_of(position(ring, written), size);
	write_bytes(&writer, head.data, head.size);
	write_bytes(&writer, tail.data, tail.size);
	atomic_store_explicit(&ring->written, written + size, memory_order_release);
	return true;
}

struct bytes byte_ring_peek(const struct byte_ring *ring)
{
	size_t consumed = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
	return (struct bytes){position(ring, consumed), byte_ring_size(ring)};
}

void byte_ring_consume(struct byte_ring *ring, size_t size)
{
	assert_slow(size <= byte_ring_size(ring));
	size_t consumed = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
	atomic_store_explicit(&ring->consumed, consumed + size, memory_order_release);
}
