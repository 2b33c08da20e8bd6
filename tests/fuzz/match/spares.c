/*
 * ASan maps each large block afresh, and the page faults would be most of a run's time. So the
 * large blocks that every engine and client has are kept, for the next request of the same size.
 */
#include <sys/types.h>

#include "protocol/cursor.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/match/wrap.h"

enum { SPARES_MAX = 64, LARGE_BYTES = 1024 * 1024 };

static struct spare {
	void *memory;
	size_t size;
	bool in_use;
} spares[SPARES_MAX];

/* NULL if all are in use, or of other sizes. */
static void *take_spare(size_t size)
{
	for (struct spare *spare = spares; spare < spares + SPARES_MAX; spare++) {
		if (!spare->memory) {
			REQUIRE(posix_memalign(&spare->memory, 64, size) == 0);
			spare->size = size;
		}
		if (spare->size == size && !spare->in_use) {
			spare->in_use = true;
			return spare->memory;
		}
	}
	return NULL;
}

static bool give_spare_back(const void *memory)
{
	for (struct spare *spare = spares; spare < spares + SPARES_MAX && spare->memory; spare++) {
		if (spare->memory == memory) {
			REQUIRE(spare->in_use);
			spare->in_use = false;
			return true;
		}
	}
	return false;
}

WRAP(void *, malloc, size_t size)
{
	void *memory = size >= LARGE_BYTES ? take_spare(size) : NULL;
	return memory ?: __real_malloc(size);
}

WRAP(void *, calloc, size_t count, size_t size)
{
	void *memory = count == 1 && size >= LARGE_BYTES ? take_spare(size) : NULL;
	return memory ? memset(memory, 0, size) : __real_calloc(count, size);
}

WRAP(void, free, void *memory)
{
	if (!give_spare_back(memory))
		__real_free(memory);
}

/* This also shows ASan where the engine's tables of seats and rooms end. */
WRAP(void *, mmap64, void *start, size_t size, int protection, int flags, int file, off_t offset)
{
	void *memory = size < LARGE_BYTES ? take_spare(size) : NULL;
	return memory ? memset(memory, 0, size)
		      : __real_mmap64(start, size, protection, flags, file, offset);
}

WRAP(int, munmap, void *start, size_t size)
{
	return give_spare_back(start) ? 0 : __real_munmap(start, size);
}
