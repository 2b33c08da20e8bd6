/* The store of entities: by id, by cell and by owner. It judges nothing. */
#pragma once

#include "rooms/state/internal.h"

/* False if they hold no position. */
bool values_position(const struct values *values, const struct schema *schema, struct point *point);

void entities_init(struct state_room *state);
struct entity *entity_find(const struct state_room *state, uint32_t id);

/* So as not to wait, it guesses: the first entity in the id's bucket. */
void entity_prefetch(const struct state_room *state, uint32_t id);

struct entity *entity_spawn(struct room *room, uint32_t id, uint16_t owner, uint8_t flags,
			    const struct values *values);
void entity_remove(struct room *room, struct entity *entity);
void entity_give(struct room *room, struct entity *entity, uint16_t owner);
void entity_write(struct state_room *state, struct entity *entity, const struct values *values);
void entity_note_jump(struct state_room *state, struct entity *entity);
void entity_move_to_cell(struct state_room *state, struct entity *entity, unsigned column,
			 unsigned row);

/* The first entities of a cell and the eight around it, and the first that is global. */
struct neighbourhood {
	unsigned count;
	uint16_t firsts[10];
};

/* `centre` may be NULL. */
struct neighbourhood neighbourhood_of(const struct state_room *state, const struct entity *centre);

static inline bool are_neighbours(const struct entity *a, const struct entity *b)
{
	return (unsigned)(a->column - b->column + 1) <= 2 && (unsigned)(a->row - b->row + 1) <= 2;
}

struct point entity_position(const struct state_room *state, const struct entity *entity);

uint32_t entity_changes_since(const struct state_room *state, const struct entity *entity,
			      uint64_t version);

/* With the mask before them. */
size_t entity_values_bytes(const struct state_room *state, const struct entity *entity,
			   uint32_t properties);
void entity_values_write(const struct state_room *state, const struct entity *entity,
			 uint32_t properties, struct writer *writer);

/* Its id, owner, flags and these values, as in a SPAWN or an ENTER. */
void entity_describe(const struct state_room *state, const struct entity *entity,
		     uint32_t properties, struct writer *writer);

/* NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a declarator */
#define for_each_slot(slot, state, list, first) \
	for (uint16_t slot = (first); slot != NO_SLOT; slot = (state)->entities[slot].next[list])
/* NOLINTEND(bugprone-macro-parentheses) */
