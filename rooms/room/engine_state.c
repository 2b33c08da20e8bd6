#include "rooms/room/engine_state.h"

void engine_random(struct engine *engine, void *out, size_t size)
{
	uint8_t block[KEY_BYTES];
	assert(size <= sizeof block);
	uint64_t count = engine->random_count++;
	key_derive(block, sizeof block, engine->config.entropy, "random",
		   (struct bytes){(const uint8_t *)&count, sizeof count});
	memcpy(out, block, size);
}

static uint32_t pages_for(size_t size)
{
	return (uint32_t)max(divide_up(size, LOG_PAGE_BYTES), 1);
}

void *scratch_alloc(struct engine *engine, size_t size)
{
	uint32_t first;
	if (!extents_take(&engine->free_scratch, pages_for(size), &first))
		return NULL;
	return engine->scratch + (size_t)first * LOG_PAGE_BYTES;
}

void *scratch_alloc_zeroed(struct engine *engine, size_t size)
{
	void *memory = scratch_alloc(engine, size);
	return memory ? memset(memory, 0, size) : NULL;
}

void scratch_free(struct engine *engine, void *memory, size_t size)
{
	if (memory)
		extents_give_back(
			&engine->free_scratch,
			(uint32_t)((size_t)((uint8_t *)memory - engine->scratch) / LOG_PAGE_BYTES),
			pages_for(size));
}

void engine_update_gauges(struct engine *engine)
{
	engine->counters->rooms_free = engine->free_rooms.free;
	engine->counters->seats_free = engine->free_seats.free;
	engine->counters->history_kb_free =
		(uint64_t)engine->history.extents.free * (LOG_PAGE_BYTES / 1024);
	engine->counters->scratch_kb_free =
		(uint64_t)engine->free_scratch.free * (LOG_PAGE_BYTES / 1024);
	engine->counters->input_cells_free = engine->cells.free;
}
