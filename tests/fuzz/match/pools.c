/*
 * ASan can't see inside the engine's pools, so the linker sends their users here. The pool still
 * keeps its accounts, but the memory that is handed out is malloc's, of the exact size.
 */
#include "rooms/room/engine_state.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/match/wrap.h"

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

WRAP(void *, scratch_alloc, struct engine *engine, size_t size)
{
	return stand_in_for(__real_scratch_alloc(engine, size), size, LOG_PAGE_BYTES);
}

WRAP(void *, scratch_alloc_zeroed, struct engine *engine, size_t size)
{
	void *memory = __wrap_scratch_alloc(engine, size);
	return memory ? memset(memory, 0, size) : NULL;
}

WRAP(void, scratch_free, struct engine *engine, void *memory, size_t size)
{
	__real_scratch_free(engine, redeem(memory), size);
}

WRAP(void *, heap_take, void *heap, size_t size)
{
	return stand_in_for(__real_heap_take(heap, size), size, sizeof(struct loan));
}

WRAP(void, heap_give, void *heap, void *memory, size_t size)
{
	__real_heap_give(heap, redeem(memory), size);
}
