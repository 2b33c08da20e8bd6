/* A state room's tick, and its seats' comings and goings. */
#include "rooms/state/guards.h"
#include "rooms/state/updates.h"

enum {
	/* A tick is served in slices of about 100 µs, so that a large room delays no other. */
	SLICE_REPLICATIONS = 4096,
	REPLICATIONS_PER_SEAT = 32,
	/* Avatars change cells slowly, and an old send order costs only cache misses. */
	SEND_ORDER_TICKS = 8,
	/* The host sees and moves the whole world, on a player's link. */
	HOST_SHARES = 4,
	UNBOUNDED_BYTES = 1 << 28,
};

uint32_t state_room_era(const struct room *room)
{
	return room->state_room->era;
}

static uint64_t allowance(const struct room *room, const struct seat *seat, uint32_t bytes_per_s)
{
	unsigned parties = seat_parties(room, seat);
	return parties & PARTY_AUTHORITY
		       ? UNBOUNDED_BYTES
		       : (uint64_t)bytes_per_s * (parties & PARTY_HOST ? HOST_SHARES : 1);
}

static void top_up(int32_t *credit, uint64_t bytes, uint64_t limit)
{
	int64_t sum = *credit + (int64_t)bytes;
	*credit = (int32_t)(sum < (int64_t)limit ? sum : (int64_t)limit);
}

/* Edits may come a second's worth at once, as after an outage. Updates never leave so. */
static void renew_credit(const struct room *room, const struct seat *seat)
{
	struct member *member = member_of(room, seat);
	uint64_t edits = allowance(room, seat, room->settings.input_bytes_per_s);
	uint64_t updates = allowance(room, seat, room->settings.view_bytes_per_s) / room->tick_hz;
	top_up(&member->edit_credit, edits / room->tick_hz, edits);
	top_up(&member->interest.credit, updates, updates);
}

static void send_schema(struct room *room, struct seat *seat)
{
	uint8_t buffer[PARTS_BYTES_MAX];
	struct writer outline = writer_of(buffer, sizeof buffer);
	schema_write_outline(&outline, &room->state_room->schema);
	struct writer parts = notice_begin(room);
	write_part(&parts, PART_SCHEMA, buffer, writer_size(&outline));
	notice_send(room, seat, &parts);
}

/* Returns the work that it took, in replication states. */
static unsigned serve_seat(struct room *room, struct seat *seat, const struct interest_set *next)
{
	if (seat->state == SEAT_FREE)
		return 0;
	guards_flush_reports(room, seat);
	if (!seat_is_reachable(seat))
		return 1;
	struct member *member = member_of(room, seat);
	const struct interest_set *interest = &member->interest;
	if (member->republish_until_us == NEVER && room->state == ROOM_RUNNING)
		member->republish_until_us = room->engine->now_us + REPUBLISH_US;
	renew_credit(room, seat);
	if (!interest->has_schema) {
		send_schema(room, seat);
	} else if (room->state != ROOM_WAITING) {
		struct recipient recipient = recipient_of(room, seat);
		interest_scan(room, &recipient);
		updates_send(room, &recipient, next);
	}
	return REPLICATIONS_PER_SEAT + interest->count;
}

static void prefetch_member(const struct room *room, unsigned seat)
{
	prefetch_lines(&room->details[seat].role, 1);
	prefetch_lines(&room->state_room->members[seat],
		       offsetof(struct member, interest.versions));
}

void state_room_prefetch(const struct room *room, const struct seat *seat)
{
	prefetch_member(room, seat->number);
	entity_prefetch(room->state_room, avatar_of(seat->number));
}

static unsigned seat_ahead(const struct room *room, unsigned places)
{
	return room->state_room
		->send_order[min(room->state_room->next_in_order + places, room->seat_count - 1)]
		.seat;
}

/* A large room outgrows the cache. Avatars are fetched before the row above them sees them. */
static void prefetch_ahead(const struct room *room)
{
	const struct state_room *state = room->state_room;
	unsigned beyond_next_row = 3 * room->seat_count / (2 * state->side);
	entity_prefetch(state, avatar_of(seat_ahead(room, beyond_next_row)));
	prefetch_lines(&room->seats[seat_ahead(room, 2)], sizeof(struct seat));
	prefetch_member(room, seat_ahead(room, 2));
	interest_prefetch(&state->members[seat_ahead(room, 1)].interest);
}

/* A tick that comes before the last was served goes on from there, so that no seat starves. */
static void begin_tick(struct room *room)
{
	struct state_room *state = room->state_room;
	if (!state->seats_left && state->tick % SEND_ORDER_TICKS == 0)
		send_order_plan(room);
	state->tick++;
	state->last_tick_version = state->tick_version;
	state->tick_version = ++state->version;
	state->seats_left = room->seat_count;
}

uint64_t state_room_serve(struct room *room, bool ticked)
{
	struct state_room *state = room->state_room;
	if (room->freeze || room->state >= ROOM_CLOSED)
		return NEVER;
	if (ticked)
		begin_tick(room);
	for (unsigned work = 0; state->seats_left && work < SLICE_REPLICATIONS;
	     state->seats_left--) {
		prefetch_ahead(room);
		work += serve_seat(room, &room->seats[seat_ahead(room, 0)],
				   &state->members[seat_ahead(room, 1)].interest);
		state->next_in_order = (state->next_in_order + 1) % room->seat_count;
	}
	return state->seats_left ? room->engine->now_us : NEVER;
}

void state_room_note_connection(struct room *room, struct seat *seat)
{
	struct member *member = member_of(room, seat);
	interest_reset(room, seat->number);
	note_role(room, seat);
	seat->in_state_room = true;
	if (seat == state_room_host(room))
		room->state_room->host.awaited = false;
	/* Not on a rejoin, which would be a way round the budget. */
	if (!member->welcomed)
		member->edit_credit =
			(int32_t)allowance(room, seat, room->settings.input_bytes_per_s);
	member->welcomed = true;
}

void state_room_note_departure(struct room *room, struct seat *seat)
{
	struct member *member = member_of(room, seat);
	member->violations.quiet_until_us = 0;
	guards_flush_reports(room, seat);
	if (room->state >= ROOM_CLOSING)
		return;
	while (member->first_owned != NO_SLOT) {
		struct entity *entity = &room->state_room->entities[member->first_owned];
		if (entity->flags & ENTITY_OUTLIVES)
			entity_give(room, entity, OWNER_HOST);
		else
			entity_remove(room, entity);
	}
	host_note_departure(room, seat);
	interest_reset(room, seat->number);
	bit_clear(room->state_room->observers, seat->number);
	member->avatar.state = AVATAR_UNSPAWNED;
	member->republish_until_us = 0;
	member->hosted = 0;
	member->welcomed = member->declines_host = false;
	member->stalls_until_us = 0;
}
