/* What state rooms add to a connection. docs/reference/protocol-state.md is the specification. */
#pragma once

#include "protocol/cursor.h"

/* Input items. They go on from enum input_item. */
enum edit_kind {
	EDIT_SPAWN = 2, /* entity, owner, flags, mask, values */
	EDIT_WRITE,     /* entity, mask, values, and perhaps enum write_flag */
	EDIT_GIVE,      /* entity, owner */
	EDIT_REMOVE,    /* entity */
	EDIT_TERM,      /* term */
	EDIT_TAKE,      /* entity, the owner that the taker knows of */
};

enum write_flag { WRITE_JUMP = 1 };

enum update_kind {
	UPDATE_CHANGE, /* entity, mask, values */
	UPDATE_ENTER,  /* entity, owner, flags, mask, values, and perhaps enum enter_flag */
	UPDATE_LEAVE,  /* entity, whether it was removed */
	UPDATE_FAULT,  /* entity, fault, property */
};

/* The owner got its seat after the last crash, so no value from before that is this entity's. */
enum enter_flag { ENTER_NEW_OWNER = 1 };

/* The other bits of that byte count the entity's jumps, and go round without 0. */
enum { ENTER_JUMPS_SHIFT = 1, JUMPS_MAX = UINT8_MAX >> ENTER_JUMPS_SHIFT };

enum entity_flag {
	ENTITY_GLOBAL = 1 << 0,   /* seen from everywhere */
	ENTITY_OUTLIVES = 1 << 1, /* passes to the host when its owner leaves */
	ENTITY_FLAGS = ENTITY_GLOBAL | ENTITY_OUTLIVES,
};

/* The other bits of an entity's flags are its kind. */
enum { ENTITY_KIND_SHIFT = 4 };

enum { OWNER_HOST = 0xfffe, NO_HOST = 0xffff };

/* Why an edit was refused. Numbers never change. */
#define FAULTS(X) \
	X(FAULT_NONE, "none") \
	X(FAULT_MALFORMED, "malformed") \
	X(FAULT_FORBIDDEN, "forbidden") \
	X(FAULT_OUT_OF_RANGE, "out_of_range") \
	X(FAULT_TOO_FAST, "too_fast") \
	X(FAULT_BLOCKED, "blocked") \
	X(FAULT_DEPOSED, "deposed") \
	X(FAULT_NO_SUCH_ENTITY, "no_such_entity") \
	X(FAULT_EXISTS, "exists") \
	X(FAULT_TOO_MANY, "too_many") \
	X(FAULT_TAKEN, "taken")

#define AS_FAULT(symbol, name) symbol,
enum fault { FAULTS(AS_FAULT) FAULT_COUNT };
#undef AS_FAULT

/* "unknown" for a number from a later version. */
const char *fault_name(unsigned fault);

enum state_flag { STATE_SYNCED = 1, STATE_PAUSED = 2 };

/* After a STATE_HELD. The game has resigned as host, or does not simulate. */
enum held_flag { HELD_DECLINES_HOST = 1 };

/* Starts a STATE part, as it is. */
struct state_head {
	uint32_t tick;
	uint16_t serial;
	uint16_t host, term;
	uint8_t view, flags;
};

_Static_assert(sizeof(struct state_head) == 12, "it is copied to and from the wire as it is");

enum {
	/* STATE parts that may be unanswered, and that one STATE_HELD speaks of. */
	STATE_WINDOW = 64,
	HOST_HEARTBEAT_US = 100000,
	/* After a crash, this long is given to publish entities under any id. */
	REPUBLISH_US = 10000000,
};

/* A seat sees the world from this entity. */
static inline uint32_t avatar_of(unsigned seat)
{
	return (uint32_t)(seat + 1) << 16;
}

/* The seat whose ids include this one. Ids below 65,536 give a number that is no seat's. */
static inline uint32_t seat_of_id(uint32_t id)
{
	return (id >> 16) - 1;
}
