/* The entities that a client knows, by id, and their values. */
#pragma once

#include "client/c/state/interpolation.h"
#include "client/c/state/list.h"
#include "protocol/schema.h"

enum queue {
	QUEUE_ALL,
	QUEUE_UNSENT,  /* with changes of the game's */
	QUEUE_NEWS,    /* with events for the game */
	QUEUE_REMOVED, /* whose REMOVE is pending */
	QUEUE_COUNT
};

/* Edits are numbered from 1, so 0 is never pending. */
#define EDIT_UNSENT UINT64_MAX

/* It outlasts its entity while it is in another queue than QUEUE_ALL, or retains values. */
struct copy {
	struct ring places[QUEUE_COUNT];
	struct copy *next_in_bucket;
	uint32_t id;
	uint16_t owner;
	uint8_t flags;
	bool exists;
	bool stale;        /* not yet in the current view */
	bool orphan;       /* the host's, from before a crash */
	uint32_t retained; /* properties whose values are from before a crash, and not at the relay
			    */

	bool shown; /* the game knows of it */
	bool left, removed, given;
	uint8_t fault, faulty_property;
	uint32_t changed;

	struct trail trail;
	uint64_t reshaped_by;  /* the number of our last SPAWN or REMOVE */
	uint64_t written_by[]; /* and of each property's last WRITE. The values follow. */
};

struct copies {
	struct schema schema;
	uint16_t offsets[PROPERTIES_MAX];
	size_t copy_bytes;
	struct copy **buckets;
	uint32_t bucket_count, count;
	struct ring queues[QUEUE_COUNT];
};

void copies_init(struct copies *copies, const struct schema *schema);
void copies_free(struct copies *copies);

/* NULL unless the entity exists. */
struct copy *copies_find(const struct copies *copies, uint32_t id);

/* Also finds or makes one whose entity does not exist. NULL if there is no memory. */
struct copy *copies_claim(struct copies *copies, uint32_t id);

/* Frees it, unless it exists, is queued or retains values. */
void copies_release(struct copies *copies, struct copy *copy);

static inline void copies_queue(struct copies *copies, enum queue queue, struct copy *copy)
{
	ring_join(&copies->queues[queue], &copy->places[queue]);
}

/* The first in a queue if `copy` is NULL, and NULL after the last. */
static inline struct copy *copies_next(const struct copies *copies, enum queue queue,
				       const struct copy *copy)
{
	struct ring *place = (copy ? &copy->places[queue] : &copies->queues[queue])->next;
	return place == &copies->queues[queue] ? NULL : (struct copy *)(place - queue);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator. The body may release it. */
#define for_each_copy(each, copies) \
	for (struct copy *each = copies_next(copies, QUEUE_ALL, NULL), *next_; \
	     each && (next_ = copies_next(copies, QUEUE_ALL, each), true); each = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Brings the entity into being, with zeros for all values that are not retained. */
void copy_begin(const struct copies *copies, struct copy *copy);

struct bytes copy_value(const struct copies *copies, const struct copy *copy, unsigned property);

/* False if it had that value. */
bool copy_store(const struct copies *copies, struct copy *copy, unsigned property,
		struct bytes value);

/* What a property starts as. */
struct bytes copy_blank(const struct copies *copies, unsigned property);
bool copy_is_blank(const struct copies *copies, const struct copy *copy, unsigned property);

void copy_position(const struct copies *copies, const struct copy *copy,
		   float position[TRAIL_AXES]);

/* Has it drawn at its position from now on. */
void copy_jump(const struct copies *copies, struct copy *copy);
