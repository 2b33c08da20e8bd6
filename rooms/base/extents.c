#include "rooms/base/extents.h"

#include "protocol/assert.h"

static bool find_run(const struct extents *extents, uint32_t from, uint32_t length, uint32_t *first)
{
	for (;;) {
		*first = bit_find(extents->taken, from, extents->count, false);
		if (extents->count - *first < length)
			return false;
		from = bit_find(extents->taken, *first, *first + length, true);
		if (from == *first + length)
			return true;
	}
}

bool extents_take(struct extents *extents, uint32_t length, uint32_t *first)
{
	if (length > extents->free || !(find_run(extents, extents->next, length, first) ||
					find_run(extents, 0, length, first)))
		return false;
	for (uint32_t i = 0; i < length; i++)
		bit_set(extents->taken, *first + i);
	extents->free -= length;
	extents->next = *first + length;
	return true;
}

void extents_give_back(struct extents *extents, uint32_t first, uint32_t length)
{
	assert(bit_find(extents->taken, first, first + length, false) == first + length);
	for (uint32_t i = 0; i < length; i++)
		bit_clear(extents->taken, first + i);
	extents->free += length;
	/* Memory that has been touched is used again before more becomes resident. */
	extents->next = (uint32_t)min(extents->next, first);
}
