#include "rooms/state/entities.h"

/* An entity keeps its cell until it is this many cells outside it, so that it does not flap. */
static const double CELL_MARGIN = 0.125;

static struct point point_of(const struct schema *schema, const uint8_t *value)
{
	const struct property *position = &schema->properties[schema->position];
	return (struct point){property_element(position, value, 0),
			      property_element(position, value, 1)};
}

bool values_position(const struct values *values, const struct schema *schema, struct point *point)
{
	if (schema->position == NO_PROPERTY || !(values->properties >> schema->position & 1))
		return false;
	*point = point_of(schema, values->of[schema->position].data);
	return true;
}

static uint8_t *stored(const struct state_room *state, const struct entity *entity, unsigned index)
{
	return state->values + (size_t)slot_of(state, entity) * state->value_bytes +
	       state->offsets[index];
}

static struct bytes value_of(const struct state_room *state, const struct entity *entity,
			     unsigned index)
{
	struct reader reader =
		reader_of(stored(state, entity, index), state->value_bytes - state->offsets[index]);
	return property_read(&state->schema.properties[index], &reader);
}

static uint64_t *versions_of(const struct state_room *state, const struct entity *entity)
{
	return state->versions + (size_t)slot_of(state, entity) * state->schema.count;
}

struct point entity_position(const struct state_room *state, const struct entity *entity)
{
	assert_slow(state->schema.position < state->schema.count);
	return point_of(&state->schema, stored(state, entity, state->schema.position));
}

static void list_add(struct state_room *state, enum list list, uint16_t *first,
		     struct entity *entity)
{
	entity->previous[list] = NO_SLOT;
	entity->next[list] = *first;
	if (*first != NO_SLOT)
		state->entities[*first].previous[list] = slot_of(state, entity);
	*first = slot_of(state, entity);
}

static void list_remove(struct state_room *state, enum list list, uint16_t *first,
			struct entity *entity)
{
	uint16_t next = entity->next[list], previous = entity->previous[list];
	*(previous == NO_SLOT ? first : &state->entities[previous].next[list]) = next;
	if (next != NO_SLOT)
		state->entities[next].previous[list] = previous;
}

static uint16_t *cell_of(const struct state_room *state, const struct entity *entity)
{
	return &state->cells[entity->flags & ENTITY_GLOBAL
				     ? state->side * state->side
				     : entity->row * state->side + entity->column];
}

void entity_move_to_cell(struct state_room *state, struct entity *entity, unsigned column,
			 unsigned row)
{
	list_remove(state, BY_CELL, cell_of(state, entity), entity);
	entity->column = (uint8_t)column;
	entity->row = (uint8_t)row;
	list_add(state, BY_CELL, cell_of(state, entity), entity);
}

struct neighbourhood neighbourhood_of(const struct state_room *state, const struct entity *centre)
{
	struct neighbourhood cells = {1, {state->cells[(size_t)state->side * state->side]}};
	if (!centre)
		return cells;
	unsigned first_column = centre->column - (centre->column > 0);
	unsigned column_end = (unsigned)min(centre->column + 2, state->side);
	unsigned row_end = (unsigned)min(centre->row + 2, state->side);
	for (unsigned row = centre->row - (centre->row > 0); row < row_end; row++)
		for (unsigned column = first_column; column < column_end; column++)
			cells.firsts[cells.count++] = state->cells[row * state->side + column];
	return cells;
}

static unsigned cell_along(const struct state_room *state, double cells)
{
	return cells < 0 ? 0 : cells < state->side ? (unsigned)cells : state->side - 1;
}

static bool is_beyond(double cells, unsigned cell)
{
	return cells < cell - CELL_MARGIN || cells > cell + 1 + CELL_MARGIN;
}

static void follow_position(struct state_room *state, struct entity *entity, bool is_new)
{
	const struct schema *schema = &state->schema;
	struct point point = entity_position(state, entity);
	entity->x = (float)point.x;
	entity->y = (float)point.y;
	if (state->side == 1)
		return;
	double origin = schema->properties[schema->position].min;
	double across = (point.x - origin) / schema->cell_size;
	double down = (point.y - origin) / schema->cell_size;
	if (is_new || is_beyond(across, entity->column) || is_beyond(down, entity->row))
		entity_move_to_cell(state, entity, cell_along(state, across),
				    cell_along(state, down));
}

static void store(struct state_room *state, struct entity *entity, const struct values *values)
{
	state->version++;
	for_each_bit (index, values->properties) {
		const struct property *property = &state->schema.properties[index];
		struct bytes before = value_of(state, entity, index), after = values->of[index];
		if (before.size == after.size && !memcmp(before.data, after.data, after.size))
			continue;
		struct writer writer =
			writer_of(stored(state, entity, index), property_bytes(property));
		property_write(property, &writer, after);
		entity->changed = versions_of(state, entity)[index] = state->version;
	}
}

void entity_write(struct state_room *state, struct entity *entity, const struct values *values)
{
	uint8_t position = state->schema.position;
	store(state, entity, values);
	if (position != NO_PROPERTY && values->properties >> position & 1)
		follow_position(state, entity, false);
}

void entity_note_jump(struct state_room *state, struct entity *entity)
{
	entity->jumps = entity->jumps % JUMPS_MAX + 1;
	entity->changed = entity->reshaped = state->version;
}

static uint16_t *bucket_of(const struct state_room *state, uint32_t id)
{
	/* Players choose ids, so the factor is a secret, or one could fill a bucket. */
	return &state->buckets[(id * state->hash_factor >> 32) & state->bucket_mask];
}

void entities_init(struct state_room *state)
{
	/* A replication state of an id that has no entity looks at the first slot. */
	state->entities[0].id = 0;
	state->first_free = NO_SLOT;
	memset(state->buckets, 0xff, (state->bucket_mask + 1) * sizeof *state->buckets);
	memset(state->cells, 0xff, (state->side * state->side + 1) * sizeof *state->cells);
}

struct entity *entity_find(const struct state_room *state, uint32_t id)
{
	for (uint16_t slot = *bucket_of(state, id); slot != NO_SLOT;) {
		if (state->entities[slot].id == id)
			return &state->entities[slot];
		slot = state->entities[slot].next_in_bucket;
	}
	return NULL;
}

void entity_prefetch(const struct state_room *state, uint32_t id)
{
	size_t slot = *bucket_of(state, id);
	if (slot == NO_SLOT)
		return;
	prefetch_lines(&state->entities[slot], sizeof(struct entity));
	prefetch_lines(state->versions + slot * state->schema.count, 1);
	prefetch_lines(state->values + slot * state->value_bytes, 1);
	prefetch_lines(state->encodings + slot * state->encoding_bytes, 1);
}

static struct member *member_at(const struct room *room, uint32_t seat)
{
	return seat < room->seat_count ? &room->state_room->members[seat] : NULL;
}

static void take_from_owner(struct room *room, struct entity *entity)
{
	struct member *owner = member_at(room, entity->owner);
	if (owner) {
		list_remove(room->state_room, BY_OWNER, &owner->first_owned, entity);
		owner->owned--;
	}
}

void entity_give(struct room *room, struct entity *entity, uint16_t owner)
{
	struct member *member = member_at(room, owner);
	take_from_owner(room, entity);
	entity->owner = owner;
	entity->changed = entity->reshaped = ++room->state_room->version;
	if (member) {
		list_add(room->state_room, BY_OWNER, &member->first_owned, entity);
		member->owned++;
	}
}

static struct entity *take_slot(struct state_room *state)
{
	state->entity_count++;
	if (state->first_free == NO_SLOT)
		return &state->entities[state->slot_end++];
	struct entity *entity = &state->entities[state->first_free];
	state->first_free = entity->next_in_bucket;
	return entity;
}

struct entity *entity_spawn(struct room *room, uint32_t id, uint16_t owner, uint8_t flags,
			    const struct values *values)
{
	struct state_room *state = room->state_room;
	assert(state->entity_count < room->settings.entities && !entity_find(state, id));
	struct entity *entity = take_slot(state);
	struct member *spawner = member_at(room, seat_of_id(id));
	uint16_t *bucket = bucket_of(state, id);
	*entity = (struct entity){
		.id = id, .owner = OWNER_HOST, .flags = flags, .next_in_bucket = *bucket};
	*bucket = slot_of(state, entity);
	if (spawner)
		spawner->spawned++;

	memset(stored(state, entity, 0), 0, state->value_bytes);
	memset(versions_of(state, entity), 0, state->schema.count * sizeof *state->versions);
	store(state, entity, values);
	list_add(state, BY_CELL, cell_of(state, entity), entity);
	if (state->schema.position != NO_PROPERTY)
		follow_position(state, entity, true);
	entity_give(room, entity, owner);
	return entity;
}

void entity_remove(struct room *room, struct entity *entity)
{
	struct state_room *state = room->state_room;
	struct member *spawner = member_at(room, seat_of_id(entity->id));
	struct avatar *avatar = avatar_with_id(room, entity->id);
	if (spawner)
		spawner->spawned--;
	if (avatar && avatar->state == AVATAR_SPAWNED && state->schema.position != NO_PROPERTY)
		*avatar = (struct avatar){AVATAR_REMOVED, entity->motion,
					  entity_position(state, entity)};
	take_from_owner(room, entity);
	list_remove(state, BY_CELL, cell_of(state, entity), entity);

	uint16_t *link = bucket_of(state, entity->id);
	while (*link != slot_of(state, entity))
		link = &state->entities[*link].next_in_bucket;
	*link = entity->next_in_bucket;

	note_tombstone(state, entity->id);
	entity->id = 0;
	entity->next_in_bucket = state->first_free;
	state->first_free = slot_of(state, entity);
	state->entity_count--;
}

uint32_t entity_changes_since(const struct state_room *state, const struct entity *entity,
			      uint64_t version)
{
	const uint64_t *versions = versions_of(state, entity);
	uint32_t properties = 0;
	for (unsigned i = 0; i < state->schema.count; i++)
		properties |= (uint32_t)(versions[i] > version) << i;
	return properties;
}

size_t entity_values_bytes(const struct state_room *state, const struct entity *entity,
			   uint32_t properties)
{
	size_t size = mask_bytes(&state->schema);
	for_each_bit (index, properties) {
		struct bytes value = value_of(state, entity, index);
		size += (size_t)(value.data + value.size - stored(state, entity, index));
	}
	return size;
}

void entity_values_write(const struct state_room *state, const struct entity *entity,
			 uint32_t properties, struct writer *writer)
{
	mask_write(&state->schema, writer, properties);
	for_each_bit (index, properties)
		property_write(&state->schema.properties[index], writer,
			       value_of(state, entity, index));
}

void entity_describe(const struct state_room *state, const struct entity *entity,
		     uint32_t properties, struct writer *writer)
{
	write_u32(writer, entity->id);
	write_u16(writer, entity->owner);
	write_u8(writer, entity->flags);
	entity_values_write(state, entity, properties, writer);
}
