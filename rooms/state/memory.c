/* A state room's memory, all of which is reserved with its room. */
#include <assert.h>

#include "rooms/state/interest.h"

/* A CHANGE's head, id and mask. */
enum { CHANGE_HEAD_BYTES_MAX = 3 + 2 * sizeof(uint32_t) };

static void *take_array(uint8_t **free_start, size_t count, size_t size)
{
	void *start = *free_start;
	*free_start += divide_up(count * size, 64) * 64;
	return start;
}

static void lay_out(struct state_room *state, const struct room *room, uint8_t **at)
{
	size_t entities = room->settings.entities, side = state->side;
	state->entities = take_array(at, entities, sizeof *state->entities);
	state->versions = take_array(at, entities * state->schema.count, sizeof *state->versions);
	state->values = take_array(at, entities, state->value_bytes);
	state->encodings = take_array(at, entities, state->encoding_bytes);
	state->buckets = take_array(at, state->bucket_mask + 1, sizeof *state->buckets);
	state->cells = take_array(at, side * side + 1, sizeof *state->cells);
	state->due = take_array(at, state->replications_max, sizeof *state->due);
	state->members = take_array(at, room->seat_count, sizeof *state->members);
	state->send_order = take_array(at, room->seat_count, sizeof *state->send_order);
	state->reserved = take_array(at, (size_t)room->seat_count * state->reserved_each,
				     sizeof *state->reserved);

	struct walls *walls = &state->schema.walls;
	size_t size = wall_bytes(walls);
	walls->blocked = memcpy(take_array(at, size, 1), walls->blocked, size);
}

static void index_properties(struct state_room *state)
{
	for (unsigned index = 0; index < state->schema.count; index++) {
		struct property *property = &state->schema.properties[index];
		state->offsets[index] = (uint16_t)state->value_bytes;
		state->value_bytes += property_bytes(property);
		/* The float that is nearest to a limit counts as within it. */
		if (property->type == TYPE_F32) {
			property->min = (float)property->min;
			property->max = (float)property->max;
		}
		unsigned writers = property->writers | PARTY_AUTHORITY;
		for (unsigned parties = 0; parties < PARTY_AUTHORITY << 1; parties++) {
			state->writable[parties] |= (uint32_t) !!(parties & writers) << index;
			state->readable[parties] |=
				(uint32_t) !!(parties & (writers | property->readers)) << index;
		}
	}
}

static void measure(struct state_room *state, const struct room *room)
{
	uint32_t entities = room->settings.entities;
	state->side = schema_grid_side(&state->schema);
	index_properties(state);
	state->encoding_bytes = CHANGE_HEAD_BYTES_MAX + state->value_bytes;
	state->reserved_each = (uint32_t)min(entities, INTEREST_RESERVED);
	/* All may be in sight while as many are on their way out. */
	state->replications_max = 2 * entities + 16;
	while (state->bucket_mask < entities - 1)
		state->bucket_mask = state->bucket_mask * 2 + 1;
}

enum engine_error state_room_create(struct room *room, struct bytes encoded_schema)
{
	struct engine *engine = room->engine;
	struct reader reader = reader_of(encoded_schema.data, encoded_schema.size);
	struct schema schema;
	if (!schema_read(&schema, &reader))
		return ENGINE_MALFORMED;
	uint32_t state_kb = schema_memory_kb(&schema, &room->settings, room->seat_count);
	uint32_t first_page, page_count = state_kb / (LOG_PAGE_BYTES / 1024);
	if (!extents_take(&engine->history.extents, page_count, &first_page))
		return ENGINE_NO_HISTORY_LEFT;
	engine_update_gauges(engine);

	uint8_t *at = page_pool_at(&engine->history, first_page);
	struct state_room *state = room->state_room = take_array(&at, 1, sizeof *state);
	*state = (struct state_room){.version = 1,
				     .host = {.seat = NO_HOST},
				     .era = room->run.epoch,
				     .first_page = first_page,
				     .page_count = page_count,
				     .schema = schema};
	engine->state_room_count++;
	room->state_kb = state_kb;
	engine_random(engine, &state->hash_factor, sizeof state->hash_factor);
	state->hash_factor |= 1;
	measure(state, room);
	lay_out(state, room, &at);
	assert(at <= (uint8_t *)state + (size_t)page_count * LOG_PAGE_BYTES);

	entities_init(state);
	for (unsigned seat = 0; seat < room->seat_count; seat++)
		state->members[seat] = (struct member){.first_owned = NO_SLOT};
	send_order_plan(room);
	return ENGINE_OK;
}

void state_room_free(struct room *room)
{
	if (!room->state_room)
		return;
	for (unsigned seat = 0; seat < room->seat_count; seat++)
		interest_reset(room, seat);
	extents_give_back(&room->engine->history.extents, room->state_room->first_page,
			  room->state_room->page_count);
	room->engine->state_room_count--;
	room->state_room = NULL;
}
