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
	TICKRELAY_FAULT_TOO_MANY,
	TICKRELAY_FAULT_TAKEN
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
	TICKRELAY_BYTES,
	TICKRELAY_STRING,    /* UTF-8 */
	TICKRELAY_ANGLE,     /* floats, in radians */
	TICKRELAY_QUATERNION /* the floats x, y, z and w */
} tickrelay_type;

typedef struct tickrelay_property {
	size_t size;
	const char *name;
	tickrelay_type type;
	uint16_t length; /* elements; for bytes and strings, the most bytes */
	double step;     /* of a value with a precision, else 0 */
} tickrelay_property;

/* Properties are numbered in the schema's order. -1 if there is no such name, or no schema yet. */
TICKRELAY_API int tickrelay_find_property(const tickrelay_client *client, const char *name);
TICKRELAY_API bool tickrelay_get_property(const tickrelay_client *client, int number,
					  tickrelay_property *property);

typedef struct tickrelay_kind {
	size_t size;
	const char *name;
	uint32_t properties; /* bit i: property i */
} tickrelay_kind;

/* Kinds are numbered in the schema's order too. */
TICKRELAY_API int tickrelay_find_kind(const tickrelay_client *client, const char *name);
TICKRELAY_API bool tickrelay_get_kind(const tickrelay_client *client, int number,
				      tickrelay_kind *kind);

/* Values that are set before the next pump are part of the spawn. This one is of the first kind. */
TICKRELAY_API tickrelay_status tickrelay_spawn(tickrelay_client *client, uint32_t entity,
					       uint16_t owner, unsigned flags);
TICKRELAY_API tickrelay_status tickrelay_spawn_kind(tickrelay_client *client, uint32_t entity,
						    int kind, uint16_t owner, unsigned flags);
TICKRELAY_API tickrelay_status tickrelay_remove(tickrelay_client *client, uint32_t entity);

/* The owner changes here only once the relay says so. */
TICKRELAY_API tickrelay_status tickrelay_give(tickrelay_client *client, uint32_t entity,
					      uint16_t owner);

/* Asks to own it, if its kind allows. A CHANGE follows, or REFUSED if another was first. */
TICKRELAY_API tickrelay_status tickrelay_take(tickrelay_client *client, uint32_t entity);

/* Has another player made host, as soon as there is one who can be. */
TICKRELAY_API tickrelay_status tickrelay_resign(tickrelay_client *client);

/*
 * `value` is the property's elements, or a string without its zero. One with a precision is
 * rounded, and INVALID outside its range. Never FULL: a value that has not left yet is replaced.
 */
TICKRELAY_API tickrelay_status tickrelay_set(tickrelay_client *client, uint32_t entity,
					     int property, const void *value, size_t size);

/* After tickrelay_set(): the others draw the entity at its new values at once, and not on the way.
 */
TICKRELAY_API tickrelay_status tickrelay_jump(tickrelay_client *client, uint32_t entity);

/*
 * Copies at most `capacity` bytes and gives the value's size, or 0. Hidden values are zeros. A
 * string is followed by a zero if there is space.
 */
TICKRELAY_API size_t tickrelay_get(const tickrelay_client *client, uint32_t entity, int property,
				   void *value, size_t capacity);

typedef struct tickrelay_entity {
	size_t size;
	uint16_t owner;
	unsigned flags;
	int kind;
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

/* The same for any numeric property, and rotations go the short way. Gives its length, or 0. */
TICKRELAY_API size_t tickrelay_interpolate_property(const tickrelay_client *client, uint32_t entity,
						    int property, uint64_t now_us, float *elements,
						    size_t capacity);

/*
 * Commands steer a body that the host or an authority simulates. Its owner adds one a tick, and
 * predicts the body by stepping its newest values through those that are not yet applied. The
 * schema needs the properties `commands` (bytes) and `commands_applied` (u16).
 */

/* FULL while `commands` has no space, as in an outage. */
TICKRELAY_API tickrelay_status tickrelay_add_command(tickrelay_client *client, uint32_t entity,
						     const void *command, size_t size);

/* Of those that are not yet applied, oldest first. It lasts until the next pump or added command.
 */
TICKRELAY_API bool tickrelay_get_command(const tickrelay_client *client, uint32_t entity,
					 size_t index, tickrelay_bytes *command);

/* For whoever simulates, along with setting the values that the oldest `count` have led to. */
TICKRELAY_API tickrelay_status tickrelay_apply_commands(tickrelay_client *client, uint32_t entity,
							size_t count);

#ifdef __cplusplus
}
#endif

#endif
