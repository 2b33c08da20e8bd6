#include "client/c/state/entity_table.h"

#include <stdlib.h>

#include "protocol/numbers.h"

/* All may be in sight while more are on their way out, or are ours and not yet judged. */
enum { COPIES_MAX = 4 * ENTITIES_MAX, FIRST_BUCKETS = 64 };

void copies_init(struct copies *copies, const struct schema *schema)
{
	*copies = (struct copies){.schema = *schema,
				  .copy_bytes =
					  sizeof(struct copy) + schema->count * sizeof(uint64_t)};
	for (unsigned index = 0; index < schema->count; index++) {
		copies->offsets[index] = (uint16_t)copies->copy_bytes;
		copies->copy_bytes += property_bytes(&schema->properties[index]);
	}
	for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
		ring_init(&copies->queues[queue]);
}

void copies_free(struct copies *copies)
{
	for_each_copy (copy, copies)
		free(copy);
	free(copies->buckets);
}

static struct copy **bucket_of(const struct copies *copies, uint32_t id)
{
	uint32_t hash = id * 0x9e3779b1U;
	return &copies->buckets[(uint64_t)hash * copies->bucket_count >> 32];
}

static struct copy *look_up(const struct copies *copies, uint32_t id)
{
	struct copy *copy = copies->count ? *bucket_of(copies, id) : NULL;
	while (copy && copy->id != id)
		copy = copy->next_in_bucket;
	return copy;
}

struct copy *copies_find(const struct copies *copies, uint32_t id)
{
	struct copy *copy = look_up(copies, id);
	return copy && copy->exists ? copy : NULL;
}

static void file_away(struct copies *copies, struct copy *copy)
{
	struct copy **bucket = bucket_of(copies, copy->id);
	copy->next_in_bucket = *bucket;
	*bucket = copy;
}

static bool grow(struct copies *copies)
{
	uint32_t count = (uint32_t)max(2 * (uint64_t)copies->bucket_count, FIRST_BUCKETS);
	struct copy **buckets = count <= COPIES_MAX ? calloc(count, sizeof(struct copy *)) : NULL;
	if (!buckets)
		return false;
	free(copies->buckets);
	copies->buckets = buckets;
	copies->bucket_count = count;
	for_each_copy (copy, copies)
		file_away(copies, copy);
	return true;
}

struct copy *copies_claim(struct copies *copies, uint32_t id)
{
	struct copy *copy = look_up(copies, id);
	if (copy || (copies->count == copies->bucket_count && !grow(copies)))
		return copy;
	copy = calloc(1, copies->copy_bytes);
	if (!copy)
		return NULL;
	copy->id = id;
	for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
		ring_init(&copy->places[queue]);
	copies_queue(copies, QUEUE_ALL, copy);
	file_away(copies, copy);
	copies->count++;
	return copy;
}

void copies_release(struct copies *copies, struct copy *copy)
{
	if (copy->exists || copy->retained || ring_is_linked(&copy->places[QUEUE_NEWS]) ||
	    ring_is_linked(&copy->places[QUEUE_REMOVED]))
		return;
	struct copy **link = bucket_of(copies, copy->id);
	while (*link != copy)
		link = &(*link)->next_in_bucket;
	*link = copy->next_in_bucket;
	ring_leave(&copy->places[QUEUE_UNSENT]);
	ring_leave(&copy->places[QUEUE_ALL]);
	copies->count--;
	free(copy);
}

void copy_begin(const struct copies *copies, struct copy *copy)
{
	memset(copy->written_by, 0, copies->schema.count * sizeof *copy->written_by);
	for (unsigned index = 0; index < copies->schema.count; index++)
		if (!(copy->retained >> index & 1))
			copy_store(copies, copy, index, copy_blank(copies, index));
	ring_leave(&copy->places[QUEUE_REMOVED]);
	copy->exists = true;
	copy->stale = copy->orphan = copy->given = false;
	copy->changed = copy->retained;
	copy_jump(copies, copy);
}

struct bytes copy_value(const struct copies *copies, const struct copy *copy, unsigned property)
{
	const struct property *shape = &copies->schema.properties[property];
	struct reader stored =
		reader_of((const uint8_t *)copy + copies->offsets[property], property_bytes(shape));
	return property_read(shape, &stored);
}

static bool has_value(const struct copies *copies, const struct copy *copy, unsigned property,
		      struct bytes value)
{
	struct bytes stored = copy_value(copies, copy, property);
	return stored.size == value.size &&
	       (!value.size || !memcmp(stored.data, value.data, value.size));
}

bool copy_store(const struct copies *copies, struct copy *copy, unsigned property,
		struct bytes value)
{
	if (has_value(copies, copy, property, value))
		return false;
	const struct property *shape = &copies->schema.properties[property];
	struct writer stored =
		writer_of((uint8_t *)copy + copies->offsets[property], property_bytes(shape));
	property_write(shape, &stored, value);
	return true;
}

struct bytes copy_blank(const struct copies *copies, unsigned property)
{
	static const uint8_t ZEROS[ENTITY_BYTES_MAX];
	struct reader zeros = reader_of(ZEROS, sizeof ZEROS);
	return property_read(&copies->schema.properties[property], &zeros);
}

bool copy_is_blank(const struct copies *copies, const struct copy *copy, unsigned property)
{
	return has_value(copies, copy, property, copy_blank(copies, property));
}

void copy_position(const struct copies *copies, const struct copy *copy, float position[TRAIL_AXES])
{
	unsigned index = copies->schema.position;
	memset(position, 0, TRAIL_AXES * sizeof *position);
	if (index == NO_PROPERTY)
		return;
	const struct property *shape = &copies->schema.properties[index];
	const uint8_t *value = copy_value(copies, copy, index).data;
	for (unsigned axis = 0; axis < min(shape->length, TRAIL_AXES); axis++)
		position[axis] = (float)property_element(shape, value, axis);
}

void copy_jump(const struct copies *copies, struct copy *copy)
{
	float position[TRAIL_AXES];
	copy_position(copies, copy, position);
	trail_jump(&copy->trail, position);
}
