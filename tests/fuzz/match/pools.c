/*
 * ASan can't see inside the engine's pools, so the linker sends their users here. The pool still
 * keeps its accounts, but the memory that is handed out is malloc's, of the exact size.
 */
#include <sys/mman.h>

#include "rooms/core.h"
#include "tests/fuzz/fuzz.h"

#define WRAP(result, name, ...) \
	result __real_##name(__VA_ARGS__); \
	result __wrap_##name(__VA_ARGS__); \
	result __wrap_##name(__VA_ARGS__)

/* Larger mappings would take ASan too long to set up for every input. */
enum { SMALL_MAPPING_BYTES = 256 * 1024 };

/* It stands just before the memory. */
struct loan {
	void *pooled, *block;
};

static void *stand_in_for(void *pooled, size_t size, size_t alignment)
{
	void *block;
	if (!pooled)
		return NULL;
	REQUIRE(posix_memalign(&block, alignment, alignment + size) == 0);
	struct loan *memory = (void *)((uint8_t *)block + alignment);
	memory[-1] = (struct loan){pooled, block};
	return memory;
}

static void *redeem(void *memory)
{
	if (!memory)
		return NULL;
	struct loan loan = ((struct loan *)memory)[-1];
	free(loan.block);
	return loan.pooled;
}

WRAP(void *, engine_borrow, struct engine *engine, size_t size)
{
	return stand_in_for(__real_engine_borrow(engine, size), size, LOG_PAGE_BYTES);
}

WRAP(void *, engine_borrow_zeroed, struct engine *engine, size_t size)
{
	void *memory = __wrap_engine_borrow(engine, size);
	return memory ? memset(memory, 0, size) : NULL;
}

WRAP(void, engine_return, struct engine *engine, void *memory, size_t size)
{
	__real_engine_return(engine, redeem(memory), size);
}

WRAP(void *, heap_take, void *heap, size_t size)
{
	return stand_in_for(__real_heap_take(heap, size), size, sizeof(struct loan));
}

WRAP(void, heap_give, void *heap, void *memory, size_t size)
{
	__real_heap_give(heap, redeem(memory), size);
}

WRAP(void *, mmap64, void *start, size_t size, int protection, int flags, int file, off_t offset)
{
	if (size > SMALL_MAPPING_BYTES)
		return __real_mmap64(start, size, protection, flags, file, offset);
	REQUIRE(posix_memalign(&start, 64, size) == 0);
	return memset(start, 0, size);
}

WRAP(int, munmap, void *start, size_t size)
{
	if (size > SMALL_MAPPING_BYTES)
		return __real_munmap(start, size);
	free(start);
	return 0;
}
