/* A state room in a checkpoint. Players carry only its schema and host; a drain carries it all. */
#include <math.h>

#include "rooms/state/guards.h"

/* A crash may have hidden some elections, whose terms must not come again. */
enum { TERMS_PER_CRASH = 256 };

static void save_rules(const struct state_room *state, struct writer *body)
{
	uint8_t buffer[SCHEMA_BYTES_MAX];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u32(&part, state->tick);
	write_u16(&part, state->host.seat);
	write_u16(&part, state->host.term);
	schema_write(&part, &state->schema);
	write_part(body, CHECKPOINT_STATE_ROOM, buffer, writer_size(&part));
}

static bool load_rules(struct room *room, struct reader *part)
{
	uint32_t tick = read_u32(part);
	uint16_t host = read_u16(part), term = read_u16(part);
	if (room->state_room || (host != NO_HOST && host >= room->actor_end) ||
	    state_room_create(room, read_rest(part)))
		return false;
	for_each_seat (seat, room) {
		if (!seat_is_held(seat) || !seat_detail(room, seat)->ever_joined)
			continue;
		note_role(room, seat);
		member_of(room, seat)->republish_until_us = NEVER;
	}
	room->state_room->tick = tick;
	room->state_room->republish_until_us = room->engine->now_us + REPUBLISH_US;
	host_restore(room, host, term + TERMS_PER_CRASH);
	room->state_room->host.awaited = true;
	return true;
}

static void save_continuity(const struct room *room, struct writer *body)
{
	const struct state_room *state = room->state_room;
	uint64_t now_us = room->engine->now_us;
	uint8_t buffer[16];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u32(&part, state->era);
	write_u32(&part, (uint32_t)(max(state->republish_until_us, now_us) - now_us));
	write_u16(&part, state->host.term);
	write_u8(&part, state->host.ready);
	write_u8(&part, state->host.awaited);
	write_part(body, CHECKPOINT_STATE_ROOM_KEPT, buffer, writer_size(&part));
}

static bool load_continuity(struct room *room, struct reader *part)
{
	struct state_room *state = room->state_room;
	for_each_seat (seat, room)
		member_of(room, seat)->republish_until_us = 0;
	state->era = read_u32(part);
	state->republish_until_us = room->engine->now_us + read_u32(part);
	state->host.term = read_u16(part);
	state->host.ready = read_u8(part);
	state->host.awaited = read_u8(part);
	return !part->failed;
}

static void save_entity(const struct state_room *state, const struct entity *entity,
			struct writer *body)
{
	uint8_t buffer[DATAGRAM_BYTES_MAX];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u8(&part, entity->column);
	write_u8(&part, entity->row);
	entity_describe(state, entity, entity_changes_since(state, entity, 0), &part);
	write_part(body, CHECKPOINT_ENTITY, buffer, writer_size(&part));
}

static bool load_entity(struct room *room, struct reader *part)
{
	struct state_room *state = room->state_room;
	uint8_t column = read_u8(part), row = read_u8(part);
	uint32_t id = read_u32(part);
	uint16_t owner = read_u16(part);
	uint8_t flags = read_u8(part);
	struct values values;
	if (!values_read(&values, &state->schema, part) || max(column, row) >= state->side || !id ||
	    flags >> ENTITY_KIND_SHIFT >= max(state->schema.kind_count, 1) ||
	    entity_find(state, id) || state->entity_count == room->settings.entities)
		return false;
	struct entity *entity = entity_spawn(room, id, owner, flags, &values);
	entity_move_to_cell(state, entity, column, row);
	entity->motion = guards_fresh_motion(room);
	return true;
}

static void save_member(const struct room *room, uint16_t seat, struct writer *body)
{
	const struct member *member = &room->state_room->members[seat];
	uint64_t now_us = room->engine->now_us;
	uint64_t left_us = max(member->republish_until_us, now_us) - now_us;
	if (!member->avatar.state && !left_us)
		return;
	uint8_t buffer[32];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u16(&part, seat);
	write_u32(&part, (uint32_t)min(left_us, UINT32_MAX));
	write_u8(&part, member->avatar.state);
	write_bytes(&part, &member->avatar.position, sizeof member->avatar.position);
	write_part(body, CHECKPOINT_STATE_ROOM_SEAT, buffer, writer_size(&part));
}

static bool load_member(struct room *room, struct reader *part)
{
	uint16_t seat = read_u16(part);
	uint32_t left_us = read_u32(part);
	struct avatar avatar = {.state = read_u8(part), .motion = guards_fresh_motion(room)};
	read_into(part, &avatar.position, sizeof avatar.position);
	bool has_position = room->state_room->schema.position != NO_PROPERTY;
	if (part->failed || seat >= room->seat_count ||
	    avatar.state > (has_position ? AVATAR_REMOVED : AVATAR_SPAWNED) ||
	    !isfinite(avatar.position.x) || !isfinite(avatar.position.y))
		return false;
	struct member *member = &room->state_room->members[seat];
	member->avatar = avatar;
	member->republish_until_us = left_us == UINT32_MAX ? NEVER : room->engine->now_us + left_us;
	return true;
}

void state_room_save(const struct room *room, struct writer *body, bool handover)
{
	const struct state_room *state = room->state_room;
	save_rules(state, body);
	if (!handover)
		return;
	save_continuity(room, body);
	for (uint16_t slot = 0; slot < state->slot_end; slot++)
		if (state->entities[slot].id)
			save_entity(state, &state->entities[slot], body);
	for (uint16_t seat = 0; seat < room->seat_count; seat++)
		save_member(room, seat, body);
}

bool state_room_load(struct room *room, struct part *part)
{
	switch (part->kind) {
	case CHECKPOINT_STATE_ROOM:
		return load_rules(room, &part->body);
	case CHECKPOINT_STATE_ROOM_KEPT:
		return room->state_room && load_continuity(room, &part->body);
	case CHECKPOINT_ENTITY:
		return room->state_room && load_entity(room, &part->body);
	case CHECKPOINT_STATE_ROOM_SEAT:
		return room->state_room && load_member(room, &part->body);
	default:
		return true;
	}
}
