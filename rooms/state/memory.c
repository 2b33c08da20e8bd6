/* A scene's memory, all of which is reserved with its room. */
#include <assert.h>

#include "rooms/state/entities.h"
#include "rooms/state/interest.h"
#include "rooms/state/send_order.h"

/* A CHANGE's head, id and mask. */
enum { CHANGE_HEAD_BYTES_MAX = 3 + 2 * sizeof(uint32_t) };

static void *carve(uint8_t **free_start, size_t count, size_t size)
{
	void *start = *free_start;
	*free_start += divide_up(count * size, 64) * 64;
	return start;
}

static void lay_out(struct scene *scene, const struct room *room, uint8_t **at)
{
	size_t entities = room->settings.entities, side = scene->side;
	scene->entities = carve(at, entities, sizeof *scene->entities);
	scene->versions = carve(at, entities * scene->schema.count, sizeof *scene->versions);
	scene->values = carve(at, entities, scene->value_bytes);
	scene->encodings = carve(at, entities, scene->encoding_bytes);
	scene->buckets = carve(at, scene->bucket_mask + 1, sizeof *scene->buckets);
	scene->cells = carve(at, side * side + 1, sizeof *scene->cells);
	scene->due = carve(at, scene->sightings_max, sizeof *scene->due);
	scene->members = carve(at, room->seat_count, sizeof *scene->members);
	scene->route = carve(at, room->seat_count, sizeof *scene->route);
	scene->reserved =
		carve(at, (size_t)room->seat_count * scene->reserved_each, sizeof *scene->reserved);

	struct walls *walls = &scene->schema.walls;
	size_t wall_bytes = divide_up((uint64_t)walls->columns * walls->rows, 8);
	walls->blocked = memcpy(carve(at, wall_bytes, 1), walls->blocked, wall_bytes);
}

static void index_properties(struct scene *scene)
{
	for (unsigned index = 0; index < scene->schema.count; index++) {
		struct property *property = &scene->schema.properties[index];
		scene->offsets[index] = (uint16_t)scene->value_bytes;
		scene->value_bytes += property_bytes(property);
		/* The float that is nearest to a limit counts as within it. */
		if (property->type == TYPE_F32) {
			property->min = (float)property->min;
			property->max = (float)property->max;
		}
		unsigned writers = property->writers | PARTY_AUTHORITY;
		for (unsigned parties = 0; parties < PARTY_AUTHORITY << 1; parties++) {
			scene->writable[parties] |= (uint32_t) !!(parties & writers) << index;
			scene->readable[parties] |=
				(uint32_t) !!(parties & (writers | property->readers)) << index;
		}
	}
}

static void size_up(struct scene *scene, const struct room *room)
{
	uint32_t entities = room->settings.entities;
	scene->side = schema_grid_side(&scene->schema);
	index_properties(scene);
	scene->encoding_bytes = CHANGE_HEAD_BYTES_MAX + scene->value_bytes;
	scene->reserved_each = (uint32_t)min(entities, SIGHTINGS_RESERVED);
	/* All may be in sight while as many are on their way out. */
	scene->sightings_max = 2 * entities + 16;
	while (scene->bucket_mask < entities - 1)
		scene->bucket_mask = scene->bucket_mask * 2 + 1;
}

enum engine_error scene_create(struct room *room, struct bytes encoded_schema)
{
	struct engine *engine = room->engine;
	struct reader reader = reader_of(encoded_schema.data, encoded_schema.size);
	struct schema schema;
	if (!schema_read(&schema, &reader))
		return ENGINE_MALFORMED;
	uint32_t state_kb = schema_memory_kb(&schema, &room->settings, room->seat_count);
	uint32_t first_page, page_count = state_kb / (LOG_PAGE_BYTES / 1024);
	if (!extents_take(&engine->free_pages, page_count, &first_page))
		return ENGINE_NO_HISTORY_LEFT;
	engine_update_gauges(engine);

	uint8_t *at = engine->pages + (size_t)first_page * LOG_PAGE_BYTES;
	struct scene *scene = room->scene = carve(&at, 1, sizeof *scene);
	*scene = (struct scene){.version = 1,
				.host = {.seat = NO_HOST},
				.era = room->run.epoch,
				.first_page = first_page,
				.page_count = page_count,
				.schema = schema};
	engine->scene_count++;
	room->has_scene = true;
	room->state_kb = state_kb;
	engine_random(engine, &scene->hash_factor, sizeof scene->hash_factor);
	scene->hash_factor |= 1;
	size_up(scene, room);
	lay_out(scene, room, &at);
	assert(at <= (uint8_t *)scene + (size_t)page_count * LOG_PAGE_BYTES);

	entities_init(scene);
	for (unsigned seat = 0; seat < room->seat_count; seat++)
		scene->members[seat] = (struct member){.first_owned = NO_SLOT};
	route_plan(room);
	return ENGINE_OK;
}

void scene_free(struct room *room)
{
	if (!room->scene)
		return;
	for (unsigned seat = 0; seat < room->seat_count; seat++)
		view_reset(room, seat);
	extents_give_back(&room->engine->free_pages, room->scene->first_page,
			  room->scene->page_count);
	room->engine->scene_count--;
	room->scene = NULL;
}
