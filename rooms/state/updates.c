#include "rooms/state/updates.h"

enum {
	ID_BYTES = sizeof(uint32_t),
	ENTER_HEAD_BYTES = ID_BYTES + sizeof(uint16_t) + 1,
	LEAVE_BYTES = ID_BYTES + 1,
	FAULT_BYTES = ID_BYTES + 2,
	STATE_BYTES_MAX = PARTS_BYTES_MAX - 3,
	RANKS = 256,
	/* With no grid, distances are measured in this fraction of the map. */
	VIRTUAL_CELLS = 8,
};

/* One seat's turn. */
struct turn {
	struct room *room;
	struct state_room *state;
	const struct recipient *recipient;
	struct interest_set *interest;
	struct due *due_end;
	size_t due_bytes;
	unsigned copies; /* of each datagram */
	struct writer body;
	uint8_t buffer[STATE_BYTES_MAX];
};

static inline uint8_t *shared_change(const struct state_room *state, const struct entity *entity)
{
	return state->encodings + (size_t)slot_of(state, entity) * state->encoding_bytes;
}

static size_t change_bytes(const struct state_room *state, const struct entity *entity,
			   uint32_t properties)
{
	return ID_BYTES + entity_values_bytes(state, entity, properties);
}

static void write_change(const struct state_room *state, const struct entity *entity,
			 uint32_t properties, struct writer *writer)
{
	write_part_head(writer, UPDATE_CHANGE, change_bytes(state, entity, properties));
	write_u32(writer, entity->id);
	entity_values_write(state, entity, properties, writer);
}

/* Done by the first of a cell's recipients to be served. The others only copy it. */
static void encode_for_all(const struct state_room *state, struct entity *entity)
{
	struct writer writer = writer_of(shared_change(state, entity), state->encoding_bytes);
	entity->recent = entity_changes_since(state, entity, state->last_tick_version);
	write_change(state, entity, entity->recent & state->readable[PARTY_EVERYONE], &writer);
	entity->encoded = state->version;
	entity->encoded_size = (uint16_t)writer_size(&writer);
}

static inline uint32_t readable(const struct turn *turn, const struct entity *entity)
{
	const struct recipient *recipient = turn->recipient;
	return turn->state->readable[with_ownership(recipient->parties, recipient->seat->number,
						    entity->owner)];
}

/* Only those who write values again after a crash need to know. */
static bool has_new_owner(const struct turn *turn, const struct entity *entity)
{
	const struct room *room = turn->room;
	return turn->state->era > 1 && turn->recipient->parties & (PARTY_HOST | PARTY_AUTHORITY) &&
	       entity->owner < room->seat_count &&
	       !seat_predates(room, &room->seats[entity->owner], turn->state->era);
}

/* Left out if it is 0. */
static uint8_t enter_flags(const struct turn *turn, const struct entity *entity)
{
	return (uint8_t)(entity->jumps << ENTER_JUMPS_SHIFT |
			 (has_new_owner(turn, entity) ? ENTER_NEW_OWNER : 0));
}

/* A CHANGE that overtook a jump's ENTER would be drawn as a glide. */
static inline bool needs_enter(const struct replication *replication, const struct entity *entity)
{
	return replication->sent < entity->reshaped ||
	       (replication->known < entity->reshaped && entity->jumps &&
		replication->sent < entity->changed);
}

/* It is told again only after a loss. */
static inline bool owes_fault(const struct replication *replication)
{
	return replication->fault && !replication->sent;
}

static size_t enter_bytes(const struct turn *turn, const struct entity *entity, uint32_t properties)
{
	return ENTER_HEAD_BYTES + entity_values_bytes(turn->state, entity, properties) +
	       (enter_flags(turn, entity) != 0);
}

/* False if none of the changes is for this seat to see. */
static inline bool plan_change(const struct turn *turn, struct entity *entity, uint64_t sent,
			       struct due *due)
{
	const struct state_room *state = turn->state;
	bool in_step = sent >= state->last_tick_version;
	if (in_step && entity->encoded < max(entity->changed, state->tick_version))
		encode_for_all(state, entity);
	due->kind = UPDATE_CHANGE;
	due->properties = readable(turn, entity) &
			  (in_step ? entity->recent : entity_changes_since(state, entity, sent));
	due->shared = in_step && !(due->properties & ~state->readable[PARTY_EVERYONE]);
	due->size = due->shared
			    ? entity->encoded_size
			    : (uint16_t)part_bytes(change_bytes(state, entity, due->properties));
	return due->properties;
}

static inline bool plan(const struct turn *turn, struct replication *replication, struct due *due)
{
	const struct state_room *state = turn->state;
	struct entity *entity = &state->entities[replication->slot];
	size_t size;
	if (replication->leaving) {
		if (replication->sent)
			return false;
		*due = (struct due){.kind = UPDATE_LEAVE};
		size = LEAVE_BYTES;
	} else if (needs_enter(replication, entity)) {
		*due = (struct due){.kind = UPDATE_ENTER,
				    .properties = readable(turn, entity) &
						  entity_changes_since(state, entity, 0)};
		size = enter_bytes(turn, entity, due->properties);
	} else if (replication->sent < entity->changed &&
		   plan_change(turn, entity, replication->sent, due)) {
		return true;
	} else {
		replication->sent = state->version;
		return false;
	}
	due->size = (uint16_t)(part_bytes(size) +
			       (owes_fault(replication) ? part_bytes(FAULT_BYTES) : 0));
	return true;
}

/* The prefetches are spread over the loop, since a burst of them stalls. */
static void plan_all(struct turn *turn, const struct interest_set *next)
{
	const struct interest_set *interest = turn->interest;
	struct due *due = turn->state->due;
	size_t bytes = 0;
	for (uint32_t index = 0; index < interest->count; index++) {
		if (index < next->count)
			prefetch_lines(&next->replications[index], 1);
		if (!plan(turn, &interest->replications[index], due))
			continue;
		due->replication = (uint16_t)index;
		bytes += due++->size;
	}
	turn->due_end = due;
	turn->due_bytes = bytes;
}

static float distance_scale(const struct schema *schema)
{
	if (schema->position == NO_PROPERTY)
		return 0;
	const struct property *position = &schema->properties[schema->position];
	double cell = schema->cell_size > 0 ? schema->cell_size
					    : (position->max - position->min) / VIRTUAL_CELLS;
	return cell > 0 ? (float)(1 / cell) : 0;
}

/* Ticks waited over distance, on a logarithmic scale: the far wait longer, but not for ever. */
static inline uint8_t rank_of(const struct turn *turn, const struct replication *replication,
			      float scale)
{
	const struct entity *avatar = turn->recipient->avatar;
	const struct entity *entity = &turn->state->entities[replication->slot];
	float waited = (float)replication->waited + 1, distance_squared = 0.25F;
	if (avatar && !replication->leaving && !replication->fault &&
	    !(entity->flags & ENTITY_GLOBAL)) {
		float across = (entity->x - avatar->x) * scale,
		      down = (entity->y - avatar->y) * scale;
		distance_squared += across * across + down * down;
	}
	float urgency = waited * waited / distance_squared;
	uint32_t bits;
	memcpy(&bits, &urgency, sizeof bits);
	/* A float's top bits are its logarithm. These are four steps to a doubling, from 2^-20. */
	uint32_t steps = bits >> 21, lowest = (127 - 20) * 4;
	return (uint8_t)min(max(steps, lowest) - lowest, RANKS - 1);
}

static void defer(struct turn *turn, const struct due *due)
{
	struct replication *replication = &turn->interest->replications[due->replication];
	replication->waited += replication->waited < UINT16_MAX;
	turn->room->engine->counters->updates_deferred++;
}

/* The last one that is kept may overdraw the budget, so that a large one gets its turn too. */
static void keep_the_most_urgent(struct turn *turn, int64_t budget)
{
	uint32_t bytes[RANKS] = {0};
	float scale = distance_scale(&turn->state->schema);
	struct due *kept = turn->state->due;
	for (struct due *due = kept; due < turn->due_end; due++) {
		due->rank = rank_of(turn, &turn->interest->replications[due->replication], scale);
		bytes[due->rank] += due->size;
	}
	unsigned cut = RANKS - 1;
	for (; cut && bytes[cut] <= budget; cut--)
		budget -= bytes[cut];
	for (const struct due *due = kept; due < turn->due_end; due++) {
		if (due->rank < cut || (due->rank == cut && budget <= 0)) {
			defer(turn, due);
			continue;
		}
		budget -= due->rank == cut ? due->size : 0;
		*kept++ = *due;
	}
	turn->due_end = kept;
}

static void write_whole(struct turn *turn, const struct replication *replication,
			const struct due *due)
{
	const struct entity *entity = &turn->state->entities[replication->slot];
	struct writer *body = &turn->body;
	if (owes_fault(replication)) {
		write_part_head(body, UPDATE_FAULT, FAULT_BYTES);
		write_u32(body, replication->id);
		write_u8(body, replication->fault);
		write_u8(body, replication->faulty_property);
	}
	if (due->kind == UPDATE_LEAVE) {
		write_part_head(body, UPDATE_LEAVE, LEAVE_BYTES);
		write_u32(body, replication->id);
		write_u8(body, entity->id != replication->id);
		return;
	}
	write_part_head(body, UPDATE_ENTER, enter_bytes(turn, entity, due->properties));
	entity_describe(turn->state, entity, due->properties, body);
	if (enter_flags(turn, entity))
		write_u8(body, enter_flags(turn, entity));
}

static inline void write_update(struct turn *turn, const struct due *due)
{
	struct replication *replication = &turn->interest->replications[due->replication];
	const struct entity *entity = &turn->state->entities[replication->slot];
	if (due->shared)
		write_bytes(&turn->body, shared_change(turn->state, entity), due->size);
	else if (due->kind == UPDATE_CHANGE)
		write_change(turn->state, entity, due->properties, &turn->body);
	else
		write_whole(turn, replication, due);
	replication->sent = turn->state->version;
	replication->flight |= UINT64_C(1) << turn->interest->in_flight;
	replication->waited = 0;
}

/* Sends as many as fit one datagram, and returns the first that did not. */
static const struct due *send_state(struct turn *turn, const struct due *first)
{
	struct interest_set *interest = turn->interest;
	const struct due *due = first;
	turn->body = writer_of(turn->buffer, sizeof turn->buffer);
	turn->body.at += sizeof(struct state_head);
	for (; due < turn->due_end && due->size <= writer_left(&turn->body); due++)
		write_update(turn, due);
	interest->credit -=
		(int32_t)(turn->copies * (writer_size(&turn->body) - sizeof(struct state_head)));
	turn->room->engine->counters->updates += (uint64_t)(due - first);

	struct state_head head = {.tick = turn->state->tick,
				  .serial = interest_note_sent(turn->room, interest),
				  .host = turn->state->host.awaited ? NO_HOST
								    : turn->state->host.seat,
				  .term = turn->state->host.term,
				  .view = interest->number,
				  .flags = (interest->synced ? STATE_SYNCED : 0) |
					   (turn->room->state == ROOM_PAUSED ? STATE_PAUSED : 0)};
	memcpy(turn->buffer, &head, sizeof head);
	for (unsigned copy = 0; copy < turn->copies; copy++) {
		struct writer parts = notice_begin(turn->room);
		write_part(&parts, PART_STATE, turn->buffer, writer_size(&turn->body));
		notice_send(turn->room, turn->recipient->seat, &parts);
	}
	return due;
}

/* The game stands still until a new host has all the state, and a loss would cost a round trip. */
static bool is_worth_doubling(const struct turn *turn, int64_t budget)
{
	return !turn->interest->synced && turn->recipient->parties & PARTY_HOST &&
	       link_is_lossy(&turn->recipient->seat->link) &&
	       2 * (int64_t)turn->due_bytes <= budget;
}

void updates_send(struct room *room, const struct recipient *recipient,
		  const struct interest_set *next)
{
	struct turn turn;
	struct interest_set *interest = turn.interest = &member_of(room, recipient->seat)->interest;
	turn.room = room;
	turn.state = room->state_room;
	turn.recipient = recipient;
	if (interest->in_flight == STATE_WINDOW) {
		struct writer heartbeat = notice_begin(room);
		notice_send(room, recipient->seat, &heartbeat);
		return;
	}
	plan_all(&turn, next);
	int64_t window = (int64_t)(STATE_WINDOW - interest->in_flight) * ENTITY_BYTES_MAX;
	int64_t budget = interest->credit < window ? interest->credit : window;
	if ((int64_t)turn.due_bytes > budget)
		keep_the_most_urgent(&turn, budget);
	turn.copies = is_worth_doubling(&turn, budget) ? 2 : 1;

	const struct due *rest = send_state(&turn, turn.state->due);
	while (rest < turn.due_end && interest->in_flight < STATE_WINDOW)
		rest = send_state(&turn, rest);
	for (; rest < turn.due_end; rest++)
		defer(&turn, rest);
}
