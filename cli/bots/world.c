#include "cli/bots/world.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "protocol/limits.h"

enum { CELLS_A_SIDE_MIN = 4, PLAYERS_A_CELL = 2, BORDER = BOTS_CELL_SIZE / 8 + 1 };

unsigned bots_map_side(unsigned players)
{
	unsigned cells = CELLS_A_SIDE_MIN;
	while (cells * cells * PLAYERS_A_CELL < players)
		cells++;
	return cells * BOTS_CELL_SIZE;
}

int world_index(const struct world *world, uint32_t id)
{
	uint32_t seat = (id >> 16) - 1, number = id & 0xffff;
	if (seat >= world->seats || number >= BOTS_ENTITIES_EACH)
		return -1;
	return (int)(seat * BOTS_ENTITIES_EACH + number);
}

static int cell_of(float coordinate)
{
	return (int)coordinate / BOTS_CELL_SIZE;
}

float world_clear_of_borders(float coordinate)
{
	float edge = (float)(cell_of(coordinate) * BOTS_CELL_SIZE);
	return MIN(MAX(coordinate, edge + BORDER), edge + BOTS_CELL_SIZE - BORDER);
}

static bool should_see(const struct world *world, const struct bot_view *view,
		       const struct bot_entity *entity)
{
	if (!entity->id)
		return false;
	if (view->is_host || entity->owner == view->seat || entity->flags & TICKRELAY_GLOBAL)
		return true;
	const float *eye = world->entities[view->seat * BOTS_ENTITIES_EACH].position;
	return abs(cell_of(eye[0]) - cell_of(entity->position[0])) <= 1 &&
	       abs(cell_of(eye[1]) - cell_of(entity->position[1])) <= 1;
}

static const char *compare(const struct bot_entity *seen, const struct bot_entity *written,
			   uint16_t seat)
{
	if (seen->owner != written->owner || seen->flags != written->flags)
		return "has the wrong owner or flags";
	if (seen->position[0] != written->position[0] || seen->position[1] != written->position[1])
		return "has the wrong position";
	if (seen->score != written->score)
		return "has the wrong score";
	if (seen->secret != (written->owner == seat ? written->secret : 0))
		return written->owner == seat ? "has the wrong secret" : "shows its secret";
	if (seen->note_size != written->note_size ||
	    memcmp(seen->note, written->note, written->note_size) != 0)
		return "has the wrong note";
	return NULL;
}

const char *world_check_view(const struct world *world, const struct bot_view *view, uint32_t *id)
{
	assert(view->seat < world->seats && world->seats <= STATE_PLAYERS_MAX);
	bool listed[STATE_PLAYERS_MAX * BOTS_ENTITIES_EACH] = {0};
	for (size_t i = 0; i < view->count; i++) {
		*id = view->entities[i].id;
		int index = world_index(world, *id);
		if (index < 0 || !should_see(world, view, &world->entities[index]))
			return "should not be in sight";
		const char *mismatch =
			compare(&view->entities[i], &world->entities[index], view->seat);
		if (mismatch)
			return mismatch;
		listed[index] = true;
	}
	for (unsigned i = 0; i < world->seats * BOTS_ENTITIES_EACH; i++) {
		*id = world->entities[i].id;
		if (!listed[i] && should_see(world, view, &world->entities[i]))
			return "is missing";
	}
	return NULL;
}
