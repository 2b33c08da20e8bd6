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

static uint8_t *stored(const struct scene *scene, const struct entity *entity, unsigned index)
{
	return scene->values + (size_t)slot_of(scene, entity) * scene->value_bytes +
	       scene->offsets[index];
}

static struct bytes value_of(const struct scene *scene, const struct entity *entity, unsigned index)
{
	struct reader reader =
		reader_of(stored(scene, entity, index), scene->value_bytes - scene->offsets[index]);
	return property_read(&scene->schema.properties[index], &reader);
}

static uint64_t *versions_of(const struct scene *scene, const struct entity *entity)
{
	return scene->versions + (size_t)slot_of(scene, entity) * scene->schema.count;
}

struct point entity_position(const struct scene *scene, const struct entity *entity)
{
	return point_of(&scene->schema, stored(scene, entity, scene->schema.position));
}

static void list_add(struct scene *scene, enum list list, uint16_t *first, struct entity *entity)
{
	entity->previous[list] = NO_SLOT;
	entity->next[list] = *first;
	if (*first != NO_SLOT)
		scene->entities[*first].previous[list] = slot_of(scene, entity);
	*first = slot_of(scene, entity);
}

static void list_remove(struct scene *scene, enum list list, uint16_t *first, struct entity *entity)
{
	uint16_t next = entity->next[list], previous = entity->previous[list];
	*(previous == NO_SLOT ? first : &scene->entities[previous].next[list]) = next;
	if (next != NO_SLOT)
		scene->entities[next].previous[list] = previous;
}

static uint16_t *cell_of(const struct scene *scene, const struct entity *entity)
{
	return &scene->cells[entity->flags & ENTITY_GLOBAL
				     ? scene->side * scene->side
				     : entity->row * scene->side + entity->column];
}

void entity_move_to_cell(struct scene *scene, struct entity *entity, unsigned column, unsigned row)
{
	list_remove(scene, BY_CELL, cell_of(scene, entity), entity);
	entity->column = (uint8_t)column;
	entity->row = (uint8_t)row;
	list_add(scene, BY_CELL, cell_of(scene, entity), entity);
}

struct neighbourhood neighbourhood_of(const struct scene *scene, const struct entity *centre)
{
	struct neighbourhood cells = {1, {scene->cells[(size_t)scene->side * scene->side]}};
	if (!centre)
		return cells;
	unsigned first_column = centre->column - (centre->column > 0);
	unsigned column_end = (unsigned)min(centre->column + 2, scene->side);
	unsigned row_end = (unsigned)min(centre->row + 2, scene->side);
	for (unsigned row = centre->row - (centre->row > 0); row < row_end; row++)
		for (unsigned column = first_column; column < column_end; column++)
			cells.firsts[cells.count++] = scene->cells[row * scene->side + column];
	return cells;
}

static unsigned cell_along(const struct scene *scene, double cells)
{
	return cells < 0 ? 0 : cells < scene->side ? (unsigned)cells : scene->side - 1;
}

static bool is_beyond(double cells, unsigned cell)
{
	return cells < cell - CELL_MARGIN || cells > cell + 1 + CELL_MARGIN;
}

static void follow_position(struct scene *scene, struct entity *entity, bool is_new)
{
	const struct schema *schema = &scene->schema;
	struct point point = entity_position(scene, entity);
	entity->x = (float)point.x;
	entity->y = (float)point.y;
	if (scene->side == 1)
		return;
	double origin = schema->properties[schema->position].min;
	double across = (point.x - origin) / schema->cell_size;
	double down = (point.y - origin) / schema->cell_size;
	if (is_new || is_beyond(across, entity->column) || is_beyond(down, entity->row))
		entity_move_to_cell(scene, entity, cell_along(scene, across),
				    cell_along(scene, down));
}

static void store(struct scene *scene, struct entity *entity, const struct values *values)
{
	scene->version++;
	for_each_bit (index, values->properties) {
		const struct property *property = &scene->schema.properties[index];
		struct bytes before = value_of(scene, entity, index), after = values->of[index];
		if (before.size == after.size && !memcmp(before.data, after.data, after.size))
			continue;
		struct writer writer =
			writer_of(stored(scene, entity, index), property_bytes(property));
		property_write(property, &writer, after);
		entity->changed = versions_of(scene, entity)[index] = scene->version;
	}
}

void entity_write(struct scene *scene, struct entity *entity, const struct values *values)
{
	uint8_t position = scene->schema.position;
	store(scene, entity, values);
	if (position != NO_PROPERTY && values->properties >> position & 1)
		follow_position(scene, entity, false);
}

static uint16_t *bucket_of(const struct scene *scene, uint32_t id)
{
	/* Players choose ids, so the factor is a secret, or one could fill a bucket. */
	return &scene->buckets[(id * scene->hash_factor >> 32) & scene->bucket_mask];
}

void entities_init(struct scene *scene)
{
	/* A sighting of an id that has no entity looks at the first slot. */
	scene->entities[0].id = 0;
	scene->first_free = NO_SLOT;
	memset(scene->buckets, 0xff, (scene->bucket_mask + 1) * sizeof *scene->buckets);
	memset(scene->cells, 0xff, (scene->side * scene->side + 1) * sizeof *scene->cells);
}

struct entity *entity_find(const struct scene *scene, uint32_t id)
{
	for (uint16_t slot = *bucket_of(scene, id); slot != NO_SLOT;) {
		if (scene->entities[slot].id == id)
			return &scene->entities[slot];
		slot = scene->entities[slot].next_in_bucket;
	}
	return NULL;
}

void entity_prefetch(const struct scene *scene, uint32_t id)
{
	size_t slot = *bucket_of(scene, id);
	if (slot == NO_SLOT)
		return;
	prefetch_lines(&scene->entities[slot], sizeof(struct entity));
	prefetch_lines(scene->versions + slot * scene->schema.count, 1);
	prefetch_lines(scene->values + slot * scene->value_bytes, 1);
	prefetch_lines(scene->encodings + slot * scene->encoding_bytes, 1);
}

static struct member *member_at(const struct room *room, uint32_t seat)
{
	return seat < room->seat_count ? &room->scene->members[seat] : NULL;
}

static void take_from_owner(struct room *room, struct entity *entity)
{
	struct member *owner = member_at(room, entity->owner);
	if (owner) {
		list_remove(room->scene, BY_OWNER, &owner->first_owned, entity);
		owner->owned--;
	}
}

void entity_give(struct room *room, struct entity *entity, uint16_t owner)
{
	struct member *member = member_at(room, owner);
	take_from_owner(room, entity);
	entity->owner = owner;
	entity->changed = entity->reshaped = ++room->scene->version;
	if (member) {
		list_add(room->scene, BY_OWNER, &member->first_owned, entity);
		member->owned++;
	}
}

static struct entity *take_slot(struct scene *scene)
{
	scene->entity_count++;
	if (scene->first_free == NO_SLOT)
		return &scene->entities[scene->slot_end++];
	struct entity *entity = &scene->entities[scene->first_free];
	scene->first_free = entity->next_in_bucket;
	return entity;
}

struct entity *entity_spawn(struct room *room, uint32_t id, uint16_t owner, uint8_t flags,
			    const struct values *values)
{
	struct scene *scene = room->scene;
	struct entity *entity = take_slot(scene);
	struct member *spawner = member_at(room, seat_of_id(id));
	uint16_t *bucket = bucket_of(scene, id);
	*entity = (struct entity){
		.id = id, .owner = OWNER_HOST, .flags = flags, .next_in_bucket = *bucket};
	*bucket = slot_of(scene, entity);
	if (spawner)
		spawner->spawned++;

	memset(stored(scene, entity, 0), 0, scene->value_bytes);
	memset(versions_of(scene, entity), 0, scene->schema.count * sizeof *scene->versions);
	store(scene, entity, values);
	list_add(scene, BY_CELL, cell_of(scene, entity), entity);
	if (scene->schema.position != NO_PROPERTY)
		follow_position(scene, entity, true);
	entity_give(room, entity, owner);
	return entity;
}

void entity_remove(struct room *room, struct entity *entity)
{
	struct scene *scene = room->scene;
	struct member *spawner = member_at(room, seat_of_id(entity->id));
	struct avatar *avatar = avatar_with_id(room, entity->id);
	if (spawner)
		spawner->spawned--;
	if (avatar && avatar->state == AVATAR_SPAWNED && scene->schema.position != NO_PROPERTY)
		*avatar = (struct avatar){AVATAR_REMOVED, entity->motion,
					  entity_position(scene, entity)};
	take_from_owner(room, entity);
	list_remove(scene, BY_CELL, cell_of(scene, entity), entity);

	uint16_t *link = bucket_of(scene, entity->id);
	while (*link != slot_of(scene, entity))
		link = &scene->entities[*link].next_in_bucket;
	*link = entity->next_in_bucket;

	note_ghost(scene, entity->id);
	entity->id = 0;
	entity->next_in_bucket = scene->first_free;
	scene->first_free = slot_of(scene, entity);
	scene->entity_count--;
}

uint32_t entity_changes_since(const struct scene *scene, const struct entity *entity,
			      uint64_t version)
{
	const uint64_t *versions = versions_of(scene, entity);
	uint32_t properties = 0;
	for (unsigned i = 0; i < scene->schema.count; i++)
		properties |= (uint32_t)(versions[i] > version) << i;
	return properties;
}

size_t entity_values_bytes(const struct scene *scene, const struct entity *entity,
			   uint32_t properties)
{
	size_t size = mask_bytes(&scene->schema);
	for_each_bit (index, properties) {
		struct bytes value = value_of(scene, entity, index);
		size += (size_t)(value.data + value.size - stored(scene, entity, index));
	}
	return size;
}

void entity_values_write(const struct scene *scene, const struct entity *entity,
			 uint32_t properties, struct writer *writer)
{
	mask_write(&scene->schema, writer, properties);
	for_each_bit (index, properties)
		property_write(&scene->schema.properties[index], writer,
			       value_of(scene, entity, index));
}

void entity_describe(const struct scene *scene, const struct entity *entity, uint32_t properties,
		     struct writer *writer)
{
	write_u32(writer, entity->id);
	write_u16(writer, entity->owner);
	write_u8(writer, entity->flags);
	entity_values_write(scene, entity, properties, writer);
}
