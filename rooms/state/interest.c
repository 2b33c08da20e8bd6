#include "rooms/state/interest.h"

/* Beside the link's own timeout: a client answers only with its tick's datagram. */
enum { ANSWER_TICKS = 2, ANSWER_US = 100 * US_PER_MS };

/* The oldest STATE parts in flight, whose fate is now known. */
struct settled {
	unsigned count;
	uint64_t all, lost;
};

struct recipient recipient_of(const struct room *room, const struct seat *seat)
{
	unsigned parties = seat_parties(room, seat);
	return (struct recipient){
		.seat = &room->seats[seat->number],
		.parties = parties,
		.sees_all = parties != PARTY_EVERYONE || seat->flags & SEAT_SPECTATING ||
			    room->state_room->schema.cell_size == 0,
		.avatar = entity_find(room->state_room, avatar_of(seat->number)),
	};
}

static void free_replications(struct room *room, struct interest_set *interest)
{
	if (interest->capacity > room->state_room->reserved_each)
		scratch_free(room->engine, interest->replications,
			     interest->capacity * sizeof *interest->replications);
}

void interest_reset(struct room *room, unsigned seat)
{
	struct state_room *state = room->state_room;
	struct interest_set *interest = &state->members[seat].interest;
	free_replications(room, interest);
	*interest = (struct interest_set){.replications = state->reserved +
							  (size_t)seat * state->reserved_each,
					  .capacity = state->reserved_each,
					  .scanned_tick = state->tick,
					  .first_serial = 1};
}

static void start_over(struct replication *replication)
{
	replication->known = replication->sent = replication->flight = 0;
}

void interest_restart(struct interest_set *interest)
{
	struct replication *kept = interest->replications;
	for (uint32_t i = 0; i < interest->count; i++) {
		struct replication *each = &interest->replications[i];
		start_over(each);
		each->initial = true;
		if (each->fault)
			*kept++ = *each;
	}
	interest->count = (uint32_t)(kept - interest->replications);
	interest->number += interest->announced;
	interest->announced = interest->gathered = interest->heard = interest->synced = false;
	interest->outdated = interest->in_flight;
}

static bool grow(struct room *room, struct interest_set *interest)
{
	uint32_t capacity =
		(uint32_t)min(2 * (uint64_t)interest->capacity, room->state_room->replications_max);
	struct replication *replications =
		capacity > interest->capacity
			? scratch_alloc(room->engine, capacity * sizeof *replications)
			: NULL;
	if (!replications)
		return false;
	memcpy(replications, interest->replications, interest->count * sizeof *replications);
	free_replications(room, interest);
	interest->replications = replications;
	interest->capacity = capacity;
	return true;
}

static struct replication *add_replication(struct room *room, struct interest_set *interest,
					   uint32_t id, uint16_t slot)
{
	if (interest->count == interest->capacity && !grow(room, interest))
		return NULL;
	struct replication *replication = &interest->replications[interest->count++];
	*replication = (struct replication){.id = id, .slot = slot, .initial = !interest->gathered};
	return replication;
}

/* An interest set has a newly spawned id only if it lately had that id without an entity. */
static bool may_have_tombstone(struct state_room *state, const struct interest_set *interest,
			       uint32_t id)
{
	return (int32_t)(*tombstone_tick_of(state, id) - interest->scanned_tick) >= 0;
}

unsigned interest_correct(struct room *room, struct seat *seat, uint32_t id, enum fault fault,
			  uint8_t property)
{
	struct interest_set *interest = &member_of(room, seat)->interest;
	unsigned steps = 0, end = fault || may_have_tombstone(room->state_room, interest, id)
					  ? interest->count
					  : 0;
	while (steps < end && interest->replications[steps].id != id)
		steps++;
	struct replication *replication = steps < end ? &interest->replications[steps]
						      : add_replication(room, interest, id, 0);
	if (!replication) {
		interest_restart(interest);
		return steps;
	}
	start_over(replication);
	/* The client ignores a spawn that is not still pending at the set's first STATE. */
	replication->initial |= !interest->heard;
	if (fault) {
		note_tombstone(room->state_room, id);
		replication->fault = fault;
		replication->faulty_property = property;
	}
	return steps;
}

void state_room_take_held(struct room *room, struct seat *seat, struct reader *body, bool newest)
{
	struct interest_set *interest = &member_of(room, seat)->interest;
	int last = distance16(read_u16(body), interest->first_serial);
	uint64_t taken = read_u64(body);
	interest->has_schema |= !body->failed;
	if (newest && room->settings.host)
		host_note_report(room, seat,
				 reader_left(body) && read_u8(body) & HELD_DECLINES_HOST);
	if (body->failed || last < 0 || last >= interest->in_flight)
		return;
	interest->heard |= last >= interest->outdated;
	interest->answered = (uint8_t)max(interest->answered, (unsigned)last + 1);
	for (int age = 0; age <= last; age++)
		interest->arrived |= (taken >> age & 1) << (last - age);
}

uint16_t interest_note_sent(struct room *room, struct interest_set *interest)
{
	assert_slow(interest->in_flight < STATE_WINDOW);
	uint16_t serial = (uint16_t)(interest->first_serial + interest->in_flight++);
	interest->versions[serial % STATE_WINDOW] = room->state_room->version;
	interest->sent_ms[serial % STATE_WINDOW] = (uint16_t)room->engine->now_ms;
	interest->announced = true;
	return serial;
}

static struct settled next_settled(const struct room *room, const struct seat *seat,
				   const struct interest_set *interest)
{
	uint64_t timeout_us =
		link_timeout_us(&seat->link) + (uint64_t)ANSWER_TICKS * room->period_us + ANSWER_US;
	unsigned count = interest->answered;
	for (; count < interest->in_flight; count++) {
		uint16_t sent_ms =
			interest->sent_ms[(interest->first_serial + count) % STATE_WINDOW];
		if ((uint16_t)(room->engine->now_ms - sent_ms) < timeout_us / US_PER_MS)
			break;
	}
	uint64_t all = count < STATE_WINDOW ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
	return (struct settled){count, all, all & ~interest->arrived};
}

static inline uint64_t after_settling(uint64_t flight, const struct settled *settled)
{
	return settled->count < STATE_WINDOW ? flight >> settled->count : 0;
}

/* Updates build on earlier ones, so a loss resets the replication state to what is known. */
static inline void settle(const struct interest_set *interest, struct replication *replication,
			  const struct settled *settled)
{
	uint64_t landed = replication->flight & settled->all;
	replication->flight = after_settling(replication->flight, settled);
	if (__builtin_expect(landed & settled->lost, 0)) {
		replication->sent = replication->known;
		replication->flight = 0;
	} else if (landed) {
		unsigned newest = highest_bit(landed);
		replication->known =
			interest->versions[(interest->first_serial + newest) % STATE_WINDOW];
		replication->fault = FAULT_NONE;
	}
}

/* An id that was removed and spawned again may have another slot. */
static inline struct entity *entity_of(const struct state_room *state,
				       struct replication *replication)
{
	struct entity *entity = &state->entities[replication->slot];
	if (__builtin_expect(entity->id != replication->id, 0) &&
	    (entity = entity_find(state, replication->id)))
		replication->slot = slot_of(state, entity);
	return entity;
}

/* False once the seat knows that the entity has gone. */
static inline bool refresh(struct state_room *state, const struct recipient *recipient,
			   struct replication *replication)
{
	struct entity *entity = entity_of(state, replication);
	/* A malformed edit's FAULT may bear the id 0, as free slots do. */
	bool leaving = !entity || !entity->id || !recipient_sees(recipient, entity);
	if (leaving != replication->leaving) {
		start_over(replication);
		replication->leaving = leaving;
	}
	if (!entity || !entity->id)
		note_tombstone(state, replication->id);
	if (!leaving)
		entity->listed = state->scan;
	return !leaving || !replication->known;
}

/* These return false if there was no memory for a replication state. */
static inline bool add_if_new(struct room *room, struct interest_set *interest, uint16_t slot)
{
	struct entity *entity = &room->state_room->entities[slot];
	if (entity->listed == room->state_room->scan || !entity->id)
		return true;
	entity->listed = room->state_room->scan;
	return add_replication(room, interest, entity->id, slot);
}

static bool add_list(struct room *room, struct interest_set *interest, enum list list,
		     uint16_t first)
{
	for_each_slot (slot, room->state_room, list, first)
		if (!add_if_new(room, interest, slot))
			return false;
	return true;
}

static bool add_neighbours(struct room *room, struct interest_set *interest,
			   const struct entity *avatar)
{
	struct neighbourhood cells = neighbourhood_of(room->state_room, avatar);
	for (unsigned i = 0; i < cells.count; i++)
		if (!add_list(room, interest, BY_CELL, cells.firsts[i]))
			return false;
	return true;
}

static bool add_newcomers(struct room *room, const struct recipient *recipient)
{
	const struct state_room *state = room->state_room;
	struct member *member = member_of(room, recipient->seat);
	struct interest_set *interest = &member->interest;
	if (!recipient->sees_all)
		return add_list(room, interest, BY_OWNER, member->first_owned) &&
		       add_neighbours(room, interest, recipient->avatar);
	for (uint16_t slot = 0; slot < state->slot_end; slot++)
		if (!add_if_new(room, interest, slot))
			return false;
	return true;
}

static bool is_synced(const struct interest_set *interest)
{
	for (const struct replication *each = interest->replications;
	     each < interest->replications + interest->count; each++)
		if (each->initial && !each->known && !each->leaving)
			return false;
	return interest->gathered && interest->heard;
}

/* When the count wraps, no entity may still bear a number that is about to be used again. */
static void begin_scan(struct state_room *state)
{
	if (++state->scan)
		return;
	state->scan = 1;
	for (uint16_t slot = 0; slot < state->slot_end; slot++)
		state->entities[slot].listed = 0;
}

void interest_prefetch(const struct interest_set *interest)
{
	unsigned oldest = interest->first_serial % STATE_WINDOW;
	prefetch_lines(&interest->versions[oldest], 1);
	prefetch_lines(&interest->versions[(oldest + interest->in_flight) % STATE_WINDOW], 1);
	prefetch_lines(&interest->sent_ms[oldest], 1);
}

void interest_scan(struct room *room, const struct recipient *recipient)
{
	struct state_room *state = room->state_room;
	struct interest_set *interest = &member_of(room, recipient->seat)->interest;
	struct settled settled = next_settled(room, recipient->seat, interest);
	begin_scan(state);
	interest->scanned_tick = state->tick;
	for (struct replication *each = interest->replications;
	     each < interest->replications + interest->count;) {
		settle(interest, each, &settled);
		if (refresh(state, recipient, each))
			each++;
		else
			*each = interest->replications[--interest->count];
	}
	interest->first_serial += settled.count;
	interest->in_flight -= settled.count;
	interest->outdated -= min(interest->outdated, settled.count);
	interest->answered = 0;
	interest->arrived = after_settling(interest->arrived, &settled);

	if (add_newcomers(room, recipient))
		interest->gathered = true;
	else
		room->engine->counters->updates_deferred++;
	interest->synced = interest->synced || is_synced(interest);
}
