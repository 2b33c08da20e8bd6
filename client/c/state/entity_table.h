/* The entities that a client knows, by id, and their values. */
#pragma once

#include "client/c/state/interpolation.h"
#include "client/c/state/list.h"
#include "protocol/schema.h"
#include "protocol/state.h"

enum entity_queue {
	QUEUE_ALL,
	QUEUE_UNSENT,  /* with changes of the game's */
	QUEUE_EVENTS,  /* with events for the game */
	QUEUE_REMOVED, /* whose REMOVE is pending */
	QUEUE_COUNT
};

/* Edits are numbered from 1, so 0 is never pending. */
#define EDIT_UNSENT UINT64_MAX

/* It outlasts its entity while it is in another queue than QUEUE_ALL, or retains values. */
struct local_entity {
	struct list_link links[QUEUE_COUNT];
	struct local_entity *next_in_bucket;
	uint32_t id;
	uint16_t owner;
	uint8_t flags; /* with its kind */
	uint8_t jumps; /* as the relay counts them */
	bool jump_unsent;
	bool exists;
	bool stale;        /* not yet in the current view */
	bool orphan;       /* the host's, from before a crash */
	uint32_t retained; /* properties with values from before a crash, which the relay lacks */

	bool shown; /* the game knows of it */
	bool left, removed, given;
	uint8_t fault, faulty_property;
	uint32_t changed;

	struct interpolation_buffer interpolation;
	uint64_t spawned_or_removed_by; /* the number of our last SPAWN or REMOVE */
	uint64_t written_by[]; /* and of each property's last WRITE. The values follow, and then the
				  interpolation's points. */
};

struct entity_table {
	struct schema schema;
	uint16_t offsets[PROPERTIES_MAX];
	/* Numeric values come first, so that a point of the interpolation is one copy. */
	uint32_t numeric;
	size_t values_offset, point_bytes, points_offset;
	struct local_entity **buckets;
	uint32_t bucket_count, count;
	struct list_link queues[QUEUE_COUNT];
};

void entity_table_init(struct entity_table *table, const struct schema *schema);
void entity_table_free(struct entity_table *table);

/* NULL unless the entity exists. */
struct local_entity *entity_table_find(const struct entity_table *table, uint32_t id);

/* Also finds or makes one whose entity does not exist. NULL if there is no memory. */
struct local_entity *entity_table_get_or_add(struct entity_table *table, uint32_t id);

/* Frees it, unless it exists, is queued or retains values. */
void entity_table_release(struct entity_table *table, struct local_entity *entity);

static inline void entity_table_queue(struct entity_table *table, enum entity_queue queue,
				      struct local_entity *entity)
{
	list_add(&table->queues[queue], &entity->links[queue]);
}

/* The first in a queue if `entity` is NULL, and NULL after the last. */
static inline struct local_entity *entity_table_next(const struct entity_table *table,
						     enum entity_queue queue,
						     const struct local_entity *entity)
{
	struct list_link *link = (entity ? &entity->links[queue] : &table->queues[queue])->next;
	return link == &table->queues[queue] ? NULL : (struct local_entity *)(link - queue);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator. The body may release it. */
#define for_each_local_entity(each, table) \
	for (struct local_entity *each = entity_table_next(table, QUEUE_ALL, NULL), *next_; \
	     each && (next_ = entity_table_next(table, QUEUE_ALL, each), true); each = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Brings the entity into being, with zeros for all values that are not retained. */
void local_entity_begin(const struct entity_table *table, struct local_entity *entity);

struct bytes local_entity_value(const struct entity_table *table, const struct local_entity *entity,
				unsigned property);

/* False if it had that value. */
bool local_entity_store(const struct entity_table *table, struct local_entity *entity,
			unsigned property, struct bytes value);

/* What a property starts as. */
struct bytes local_entity_blank(const struct entity_table *table, unsigned property);
bool local_entity_is_blank(const struct entity_table *table, const struct local_entity *entity,
			   unsigned property);

static inline const struct kind *local_entity_kind(const struct entity_table *table,
						   const struct local_entity *entity)
{
	return &table->schema.kinds[entity->flags >> ENTITY_KIND_SHIFT];
}

/* Has it drawn at all its values from now on, or at one of them. */
void local_entity_jump(const struct entity_table *table, struct local_entity *entity);
void local_entity_fix(const struct entity_table *table, struct local_entity *entity,
		      unsigned property);

/* Has it drawn on the way to its values, where it is to be at `at_us`. */
void local_entity_glide(const struct entity_table *table, struct local_entity *entity,
			uint64_t at_us, uint64_t now_us);
