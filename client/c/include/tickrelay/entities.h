/*
 * Entities, in state rooms. Changes show here at once and leave with the next tick. Only the relay
 * judges them: what it refuses is put back, with a REFUSED event.
 */
#ifndef TICKRELAY_ENTITIES_H
#define TICKRELAY_ENTITIES_H

#include "client.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Why the relay refused a change to an entity. */
typedef enum tickrelay_fault {
	TICKRELAY_FAULT_NONE,
	TICKRELAY_FAULT_MALFORMED,
	TICKRELAY_FAULT_FORBIDDEN,
	TICKRELAY_FAULT_OUT_OF_RANGE,
	TICKRELAY_FAULT_TOO_FAST,
	TICKRELAY_FAULT_BLOCKED,
	TICKRELAY_FAULT_DEPOSED,
	TICKRELAY_FAULT_NO_SUCH_ENTITY,
	TICKRELAY_FAULT_EXISTS,
	TICKRELAY_FAULT_TOO_MANY
} tickrelay_fault;

TICKRELAY_API const char *tickrelay_fault_name(tickrelay_fault fault);

/* The ids that a player may spawn. The host and authorities may use any but 0. */
#define TICKRELAY_ENTITY_ID(seat, number) (((uint32_t)(seat) + 1) << 16 | (uint16_t)(number))
/* A player sees the world from this entity. */
#define TICKRELAY_AVATAR(seat) TICKRELAY_ENTITY_ID(seat, 0)
/* The owner of entities that pass from host to host. */
#define TICKRELAY_OWNER_HOST 0xfffe

#define TICKRELAY_GLOBAL 1   /* seen from everywhere */
#define TICKRELAY_OUTLIVES 2 /* passes to the host when its owner leaves, and is not removed */

typedef enum tickrelay_type {
	TICKRELAY_BOOL,
	TICKRELAY_U8,
	TICKRELAY_I8,
	TICKRELAY_U16,
	TICKRELAY_I16,
	TICKRELAY_U32,
	TICKRELAY_I32,
	TICKRELAY_F32,
	TICKRELAY_BYTES
} tickrelay_type;

typedef struct tickrelay_property {
	size_t size;
	const char *name;
	tickrelay_type type;
	uint16_t length; /* elements; for TICKRELAY_BYTES, the most */
} tickrelay_property;

/* Properties are numbered in the schema's order. -1 if there is no such name, or no schema yet. */
TICKRELAY_API int tickrelay_find_property(const tickrelay_client *client, const char *name);
TICKRELAY_API bool tickrelay_get_property(const tickrelay_client *client, int number,
					  tickrelay_property *property);

/* Values that are set before the next pump are part of the spawn. */
TICKRELAY_API tickrelay_status tickrelay_spawn(tickrelay_client *client, uint32_t entity,
					       uint16_t owner, unsigned flags);
TICKRELAY_API tickrelay_status tickrelay_remove(tickrelay_client *client, uint32_t entity);

/* The owner changes here only once the relay says so. */
TICKRELAY_API tickrelay_status tickrelay_give(tickrelay_client *client, uint32_t entity,
					      uint16_t owner);

/* `value` is the property's elements. Never FULL: a value that has not left yet is replaced. */
TICKRELAY_API tickrelay_status tickrelay_set(tickrelay_client *client, uint32_t entity,
					     int property, const void *value, size_t size);

/* Copies at most `capacity` bytes and gives the value's size, or 0. Hidden values are zeros. */
TICKRELAY_API size_t tickrelay_get(const tickrelay_client *client, uint32_t entity, int property,
				   void *value, size_t capacity);

typedef struct tickrelay_entity {
	size_t size;
	uint16_t owner;
	unsigned flags;
} tickrelay_entity;

TICKRELAY_API bool tickrelay_get_entity(const tickrelay_client *client, uint32_t id,
					tickrelay_entity *entity);

/* Fills in at most `capacity` ids, in no order, and gives the number of entities in sight. */
TICKRELAY_API size_t tickrelay_list_entities(const tickrelay_client *client, uint32_t *ids,
					     size_t capacity);

/*
 * Where to draw an entity at `now_us`: between the positions that have arrived, a little in the
 * past. For one that this client moves, it is the position last set. A missing third element is 0.
 */
TICKRELAY_API bool tickrelay_interpolate(const tickrelay_client *client, uint32_t entity,
					 uint64_t now_us, float position[3]);

#ifdef __cplusplus
}
#endif

#endif
