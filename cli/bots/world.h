/* What a state room's bots wrote, and by brute force what each of them should therefore see. */
#pragma once

#include "cli/bots/bots.h"
#include "client/c/include/tickrelay.h"

struct bot_entity {
	uint32_t id; /* 0 while it does not exist */
	uint16_t owner;
	unsigned flags;
	float position[2];
	uint32_t score;
	uint32_t secret; /* only its owner may see it */
	size_t note_size;
	uint8_t note[BOTS_NOTE_BYTES];
};

struct world {
	unsigned seats;
	struct bot_entity *entities; /* BOTS_ENTITIES_EACH for each seat, its avatar first */
};

struct bot_view {
	uint16_t seat;
	bool is_host;
	size_t count;
	const struct bot_entity *entities;
};

/* An id's index in `entities`, or -1 if it is no bot's. */
int world_index(const struct world *world, uint32_t id);

/*
 * The nearest coordinate that is so deep in its cell that the relay must count it there, wherever
 * it came from. Views can be checked only while everything is at such coordinates.
 */
float world_clear_of_borders(float coordinate);

/* NULL if the view is right. Otherwise what is wrong with the entity `id`. */
const char *world_check_view(const struct world *world, const struct bot_view *view, uint32_t *id);
