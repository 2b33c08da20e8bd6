/* A state room's own state, which only rooms/state/ sees. */
#pragma once

#include "protocol/state.h"
#include "rooms/room/engine_state.h"
#include "rooms/state/state_room.h"

enum { NO_SLOT = UINT16_MAX, TOMBSTONE_BUCKETS = 512 };

/* The doubly linked lists that each entity is in. */
enum list { BY_CELL, BY_OWNER, LIST_COUNT };

struct point {
	double x, y;
};

/* What the guards remember of an entity's movement. */
struct motion {
	uint32_t moved_ms;
	float reach;            /* how far it could have moved then */
	uint32_t overridden_ms; /* when another last moved it, or its owner changed */
};

/* A version is the state room's count of changes. It starts at 1, so 0 is before everything. */
struct entity {
	uint64_t changed;  /* the version of its last change of any kind */
	uint64_t reshaped; /* of its spawn or last change of owner, which need an ENTER */
	uint32_t id;       /* 0 if the slot is free */
	uint32_t listed;   /* the last scan whose seat had a replication state of it */
	uint16_t owner;
	uint8_t column, row;
	uint8_t flags;
	uint8_t jumps; /* a jump needs an ENTER too */
	uint16_t next[LIST_COUNT], previous[LIST_COUNT];
	uint16_t next_in_bucket; /* or the next free slot */

	/* The CHANGE that its recipients share: what everyone may see of `recent`. */
	uint64_t encoded; /* the version that it was made at */
	uint32_t recent;  /* the properties that have changed since the last tick began */
	uint16_t encoded_size;

	struct motion motion;
	float x, y; /* roughly, for priorities */
};

/* What one seat has been told of one entity. */
struct replication {
	uint64_t known, sent; /* versions: 0 until its ENTER or LEAVE is acknowledged, or sent */
	uint64_t flight;      /* bit i: STATE `first_serial + i` has an update of it */
	uint32_t id;
	uint16_t slot;   /* where the entity last was */
	uint16_t waited; /* ticks for which its update has not fitted the budget */
	bool leaving;
	bool initial; /* the interest set is not synced without it */
	uint8_t fault, faulty_property;
};

/* An update that is due to a seat. */
struct due {
	uint32_t properties;
	uint16_t replication, size;
	uint8_t kind; /* enum update_kind */
	uint8_t rank;
	bool shared;
};

struct interest_set {
	struct replication *replications;
	uint32_t count, capacity;
	uint32_t scanned_tick;
	int32_t credit; /* bytes that it may still be sent */
	uint8_t number;
	bool has_schema;
	bool announced; /* a STATE has gone out with this number */
	bool heard;     /* and one has been acknowledged */
	bool gathered;  /* all that was in sight at its start has a replication state */
	bool synced;

	/* STATE parts that are not yet counted as arrived or lost. */
	uint16_t first_serial;
	uint8_t in_flight, answered;
	uint8_t outdated; /* the first so many are of an earlier interest set */
	uint64_t arrived;
	uint64_t versions[STATE_WINDOW];
	uint16_t sent_ms[STATE_WINDOW];
};

/* Those of a seat that are not yet reported, and the last of them. */
struct violations {
	uint64_t quiet_until_us;
	uint32_t count, id;
	uint8_t fault, property;
};

enum avatar_state { AVATAR_UNSPAWNED, AVATAR_SPAWNED, AVATAR_REMOVED };

/* The avatar of a seat's present holder, so that its next spawn can be judged as a move. */
struct avatar {
	uint8_t state;
	/* As they were when it was removed. */
	struct motion motion;
	struct point position;
};

/* A seat's part in the state room. */
struct member {
	_Alignas(64) int32_t edit_credit;
	uint16_t first_owned;
	uint16_t owned, spawned; /* entities that it owns, and that have its ids */
	uint32_t hosted;         /* when it last was host, by `elections`; 0 if never */
	bool welcomed, declines_host;
	/* When its last STATE_HELD came, and when its link's recent stalls are forgotten. */
	uint32_t held_ms, held_packet;
	uint64_t stalls_until_us;
	/* After a crash. NEVER until it is back in a running room, and so can publish. */
	uint64_t republish_until_us;
	struct violations violations;
	struct interest_set interest;
	struct avatar avatar;
};

/* A seat's place in the send order. */
struct send_position {
	uint16_t seat;
	uint8_t cell[2]; /* its avatar's column and row */
};

struct host {
	uint16_t seat, term;
	bool ready; /* it has sent this term's TERM */
	/* Not back since a crash. Players drop what they kept for a host once another is named. */
	bool awaited;
	uint32_t elections;
	uint64_t safe_until_us, rotate_at_us;
};

struct state_room {
	uint64_t version;
	uint64_t tick_version, last_tick_version; /* as each began */
	uint32_t tick, scan;
	uint16_t next_in_order, seats_left; /* of the tick that is being served */
	uint16_t slot_end, first_free, entity_count;
	uint32_t side, bucket_mask;
	uint64_t hash_factor;
	struct host host;
	uint64_t observers[BIT_WORDS(SEATS_MAX)]; /* authorities and spectators that have come */
	uint32_t era;
	uint64_t republish_until_us;

	struct entity *entities;
	uint64_t *versions; /* by slot, then property */
	uint8_t *values, *encodings;
	uint16_t *buckets;
	uint16_t *cells; /* each one's first entity, and last the first that is global */
	struct member *members;
	struct send_position *send_order;
	struct replication *reserved;
	struct due *due;
	uint32_t reserved_each, replications_max;
	uint32_t value_bytes, encoding_bytes;
	uint32_t first_page, page_count;

	uint16_t offsets[PROPERTIES_MAX];
	/* The properties that each set of parties may see, and write. */
	uint32_t readable[PARTY_AUTHORITY << 1], writable[PARTY_AUTHORITY << 1];
	struct schema schema;
	/* By an id's hash: the last tick at which an interest set had it without an entity. */
	uint32_t tombstone_ticks[TOMBSTONE_BUCKETS];
};

static inline uint32_t *tombstone_tick_of(struct state_room *state, uint32_t id)
{
	return &state->tombstone_ticks[(id * state->hash_factor >> 32) % TOMBSTONE_BUCKETS];
}

static inline void note_tombstone(struct state_room *state, uint32_t id)
{
	*tombstone_tick_of(state, id) = state->tick;
}

static inline struct member *member_of(const struct room *room, const struct seat *seat)
{
	return &room->state_room->members[seat->number];
}

/* NULL unless the id is that of a seat's avatar. */
static inline struct avatar *avatar_with_id(const struct room *room, uint32_t id)
{
	uint32_t seat = seat_of_id(id);
	return seat < room->seat_count && id == avatar_of(seat)
		       ? &room->state_room->members[seat].avatar
		       : NULL;
}

static inline uint16_t slot_of(const struct state_room *state, const struct entity *entity)
{
	return (uint16_t)(entity - state->entities);
}

static inline const struct kind *kind_of(const struct state_room *state, uint8_t flags)
{
	return &state->schema.kinds[flags >> ENTITY_KIND_SHIFT];
}

/* What the seat is to any entity. */
static inline unsigned seat_parties(const struct room *room, const struct seat *seat)
{
	return PARTY_EVERYONE | (room->state_room->host.seat == seat->number ? PARTY_HOST : 0) |
	       (seat_detail(room, seat)->role == ROLE_AUTHORITY ? PARTY_AUTHORITY : 0);
}

static inline unsigned with_ownership(unsigned parties, uint16_t seat, uint16_t owner)
{
	bool owns = owner == seat || (owner == OWNER_HOST && parties & PARTY_HOST);
	return parties | (owns ? PARTY_OWNER : 0);
}

static inline void note_role(const struct room *room, const struct seat *seat)
{
	if (seat_detail(room, seat)->role == ROLE_PLAYER)
		bit_clear(room->state_room->observers, seat->number);
	else
		bit_set(room->state_room->observers, seat->number);
}

/* For a room that has just come here: its host keeps its place for as long as a rejoin takes. */
void host_restore(struct room *room, uint16_t seat, uint16_t term);

/* At each STATE_HELD that is the newest. */
void host_note_report(struct room *room, const struct seat *seat, bool declines);

void host_note_departure(struct room *room, const struct seat *seat);

/* Not in the middle of a tick, or some seats would be served twice and others not at all. */
void send_order_plan(struct room *room);
