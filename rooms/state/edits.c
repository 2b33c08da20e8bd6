/* Judging a seat's edits, and applying those that pass. */
#include "rooms/state/guards.h"
#include "rooms/state/interest.h"

/* Searches are paid for from the seat's credit, at this many steps to a byte. */
enum { STEPS_PER_BYTE = 16 };

struct edit {
	struct room *room;
	struct seat *seat;
	enum edit_kind kind;
	uint32_t id;
	uint16_t owner;
	uint8_t flags;
	bool jumps;
	struct values values;
	struct entity *entity; /* that has the id, if any */
	unsigned work;
};

static bool lacks_position(const struct state_room *state, uint8_t flags)
{
	return state->schema.position != NO_PROPERTY &&
	       !(kind_of(state, flags)->properties >> state->schema.position & 1);
}

/* What has no position is in no cell, and so is seen from everywhere. */
static uint8_t read_flags(const struct state_room *state, struct reader *body)
{
	const struct schema *schema = &state->schema;
	uint8_t flags = read_u8(body);
	if (!schema->kind_count)
		return flags & ENTITY_FLAGS;
	body->failed |= flags >> ENTITY_KIND_SHIFT >= schema->kind_count;
	if (schema->cell_size > 0 && lacks_position(state, flags))
		flags |= ENTITY_GLOBAL;
	return flags & (ENTITY_FLAGS | UINT8_MAX << ENTITY_KIND_SHIFT);
}

static bool read_edit(struct edit *edit, struct reader *body)
{
	const struct state_room *state = edit->room->state_room;
	edit->id = read_u32(body);
	edit->owner = edit->kind != EDIT_WRITE && edit->kind != EDIT_REMOVE ? read_u16(body) : 0;
	edit->flags = edit->kind == EDIT_SPAWN ? read_flags(state, body) : 0;
	edit->values.properties = 0;
	if (edit->kind == EDIT_SPAWN || edit->kind == EDIT_WRITE)
		values_read(&edit->values, &state->schema, body);
	edit->jumps = edit->values.properties && reader_left(body) && read_u8(body) & WRITE_JUMP;
	return !body->failed && edit->id;
}

static struct edit_result result_of(enum fault fault)
{
	return (struct edit_result){fault, NO_PROPERTY};
}

static bool is_trusted(unsigned parties)
{
	return parties & (PARTY_HOST | PARTY_AUTHORITY);
}

static bool may_spawn(const struct state_room *state, unsigned parties, uint8_t flags)
{
	return parties & (kind_of(state, flags)->spawners | PARTY_AUTHORITY);
}

static bool may_own(const struct room *room, uint16_t owner)
{
	return owner == OWNER_HOST ||
	       (owner < room->actor_end && seat_is_held(&room->seats[owner]));
}

static bool may_spawn_this(const struct edit *edit, unsigned parties)
{
	const struct state_room *state = edit->room->state_room;
	uint16_t seat = edit->seat->number;
	bool own_id = seat_of_id(edit->id) == seat;
	bool is_unfit = edit->id == avatar_of(seat) &&
			state->schema.non_avatar_kinds >> (edit->flags >> ENTITY_KIND_SHIFT) & 1;
	if (may_spawn(state, parties, edit->flags) &&
	    (is_trusted(parties) || (own_id && edit->owner == seat && !is_unfit)))
		return true;
	bool is_others_avatar = !own_id && edit->id == avatar_of(seat_of_id(edit->id));
	uint64_t until_us = max(state->republish_until_us, state->members[seat].republish_until_us);
	return edit->room->engine->now_us < until_us &&
	       with_ownership(parties, seat, edit->owner) & PARTY_OWNER && !is_others_avatar;
}

static bool has_space(const struct edit *edit, unsigned parties)
{
	const struct room *room = edit->room;
	const struct member *member = member_of(room, edit->seat);
	return room->state_room->entity_count < room->settings.entities &&
	       (is_trusted(parties) ||
		max(member->owned, member->spawned) < room->settings.entities_per_seat);
}

static bool is_guarded(unsigned parties, uint16_t owner)
{
	return !(parties & PARTY_AUTHORITY) && !(parties & PARTY_HOST && owner == OWNER_HOST);
}

static struct edit_result judge_spawn(const struct edit *edit, unsigned parties)
{
	const struct state_room *state = edit->room->state_room;
	struct point point;
	if (!may_spawn_this(edit, parties) || !may_own(edit->room, edit->owner))
		return result_of(FAULT_FORBIDDEN);
	if (edit->entity)
		return result_of(FAULT_EXISTS);
	if (!has_space(edit, parties))
		return result_of(FAULT_TOO_MANY);
	struct edit_result result =
		guards_check_values(state, with_ownership(parties, edit->seat->number, edit->owner),
				    edit->flags, &edit->values);
	if (!result.fault && is_guarded(parties, edit->owner) &&
	    values_position(&edit->values, &state->schema, &point) &&
	    guards_is_blocked(&state->schema, point))
		return (struct edit_result){FAULT_BLOCKED, state->schema.position};
	return result;
}

/* A gift is held to the quota too, or players could pool theirs. */
static enum fault judge_transfer(const struct edit *edit, unsigned parties, uint16_t owner)
{
	const struct room *room = edit->room;
	if (!may_own(room, owner))
		return FAULT_FORBIDDEN;
	if (is_trusted(parties) || owner == OWNER_HOST || owner == edit->entity->owner)
		return FAULT_NONE;
	bool is_full = seat_detail(room, &room->seats[owner])->role == ROLE_PLAYER &&
		       room->state_room->members[owner].owned >= room->settings.entities_per_seat;
	return is_full ? FAULT_TOO_MANY : FAULT_NONE;
}

/* It names the owner that the seat knew, so of two who ask, the second finds another. */
static enum fault judge_take(const struct edit *edit, unsigned parties)
{
	const struct entity *entity = edit->entity;
	struct recipient recipient = recipient_of(edit->room, edit->seat);
	enum take_rule rule = kind_of(edit->room->state_room, entity->flags)->take;
	if (!recipient_sees(&recipient, entity))
		return FAULT_NO_SUCH_ENTITY;
	if (rule == TAKE_NEVER || entity->id == avatar_of(seat_of_id(entity->id)))
		return FAULT_FORBIDDEN;
	if (entity->owner != edit->seat->number &&
	    (entity->owner != edit->owner ||
	     (rule == TAKE_FROM_HOST && entity->owner != OWNER_HOST)))
		return FAULT_TAKEN;
	return judge_transfer(edit, parties, edit->seat->number);
}

/* All but the move, and so it changes nothing. */
static struct edit_result judge(const struct edit *edit, unsigned parties)
{
	const struct state_room *state = edit->room->state_room;
	if (edit->kind == EDIT_SPAWN)
		return judge_spawn(edit, parties);
	if (!edit->entity)
		return result_of(FAULT_NO_SUCH_ENTITY);
	parties = with_ownership(parties, edit->seat->number, edit->entity->owner);
	if (edit->kind == EDIT_WRITE)
		return guards_check_values(state, parties, edit->entity->flags, &edit->values);
	if (edit->kind == EDIT_TAKE)
		return result_of(judge_take(edit, parties));
	if (!is_trusted(parties) && !(parties & PARTY_OWNER))
		return result_of(FAULT_FORBIDDEN);
	if (edit->kind == EDIT_GIVE)
		return result_of(judge_transfer(edit, parties, edit->owner));
	return result_of(may_spawn(state, parties, edit->entity->flags) ? FAULT_NONE
									: FAULT_FORBIDDEN);
}

/* A position that the owner may not write was not in its spawn after a crash, and comes now. */
static bool restores_position(const struct state_room *state, const struct entity *entity)
{
	uint32_t written = entity_changes_since(state, entity, 0);
	uint32_t owners = state->writable[PARTY_EVERYONE | PARTY_OWNER];
	return state->era > 1 && !((written | owners) >> state->schema.position & 1);
}

static struct edit_result write_values(struct edit *edit, unsigned parties)
{
	struct state_room *state = edit->room->state_room;
	struct entity *entity = edit->entity;
	struct point to;
	if (values_position(&edit->values, &state->schema, &to)) {
		enum fault fault = FAULT_NONE;
		if (is_guarded(parties, entity->owner))
			fault = guards_move(edit->room, &entity->motion,
					    entity_position(state, entity), to, &edit->work);
		if (fault && restores_position(state, entity))
			fault = guards_is_blocked(&state->schema, to) ? FAULT_BLOCKED : FAULT_NONE;
		if (fault)
			return (struct edit_result){fault, state->schema.position};
		if (!(with_ownership(parties, edit->seat->number, entity->owner) & PARTY_OWNER))
			guards_note_override(edit->room, entity);
	}
	entity_write(state, entity, &edit->values);
	if (edit->jumps)
		entity_note_jump(state, entity);
	return result_of(FAULT_NONE);
}

/*
 * Whoever may place the avatars of others is trusted to. The host's own avatar is a player's,
 * unless the schema leaves all spawns to the host. A seat that may not write the position chooses
 * none.
 */
static bool is_respawn_guarded(const struct edit *edit, unsigned parties)
{
	const struct state_room *state = edit->room->state_room;
	const struct schema *schema = &state->schema;
	uint16_t seat = edit->seat->number;
	if (schema->respawns_anywhere || !is_guarded(parties, edit->owner))
		return false;
	if (parties & PARTY_HOST &&
	    (edit->id != avatar_of(seat) || kind_of(state, edit->flags)->spawners == PARTY_HOST))
		return false;
	return state->writable[with_ownership(parties, seat, edit->owner)] >> schema->position & 1;
}

static struct edit_result spawn(struct edit *edit, unsigned parties)
{
	struct room *room = edit->room;
	const struct schema *schema = &room->state_room->schema;
	/* A kind without a position leaves the avatar's last position as it was. */
	struct avatar *avatar = lacks_position(room->state_room, edit->flags)
					? NULL
					: avatar_with_id(room, edit->id);
	struct motion motion = guards_fresh_motion(room);
	if (avatar && avatar->state == AVATAR_REMOVED && is_respawn_guarded(edit, parties)) {
		struct point to = {0, 0};
		values_position(&edit->values, schema, &to);
		enum fault fault =
			guards_move(room, &avatar->motion, avatar->position, to, &edit->work);
		if (fault)
			return (struct edit_result){fault, schema->position};
		motion = avatar->motion;
	}
	entity_spawn(room, edit->id, edit->owner, edit->flags, &edit->values)->motion = motion;
	if (avatar && seat_is_held(&room->seats[seat_of_id(edit->id)]))
		avatar->state = AVATAR_SPAWNED;
	return result_of(FAULT_NONE);
}

static void transfer(const struct edit *edit, uint16_t owner)
{
	struct entity *entity = edit->entity;
	if (owner == entity->owner)
		return;
	/* A crate should not vanish with the player who picked it up. */
	if (edit->kind == EDIT_TAKE && entity->owner == OWNER_HOST)
		entity->flags |= ENTITY_OUTLIVES;
	entity_give(edit->room, entity, owner);
	guards_note_override(edit->room, entity);
}

static struct edit_result apply(struct edit *edit, unsigned parties)
{
	if (edit->kind == EDIT_WRITE)
		return write_values(edit, parties);
	if (edit->kind == EDIT_SPAWN)
		return spawn(edit, parties);
	if (edit->kind == EDIT_REMOVE)
		entity_remove(edit->room, edit->entity);
	else
		transfer(edit, edit->kind == EDIT_TAKE ? edit->seat->number : edit->owner);
	return result_of(FAULT_NONE);
}

static struct edit_result attempt(struct edit *edit, struct reader *body)
{
	struct room *room = edit->room;
	unsigned parties = seat_parties(room, edit->seat);
	if (!room->state_room->host.ready)
		parties &= ~PARTY_HOST;
	if (!read_edit(edit, body))
		return result_of(FAULT_MALFORMED);
	edit->entity = entity_find(room->state_room, edit->id);
	struct edit_result result = judge(edit, parties);
	if (result.fault == FAULT_FORBIDDEN && member_of(room, edit->seat)->hosted &&
	    judge(edit, parties | PARTY_HOST).fault != FAULT_FORBIDDEN)
		result.fault = FAULT_DEPOSED;
	return result.fault ? result : apply(edit, parties);
}

/* Returns the steps that it took. */
static unsigned take(struct room *room, struct seat *seat, struct part *item)
{
	struct edit edit;
	edit.room = room;
	edit.seat = seat;
	edit.kind = item->kind;
	edit.work = 0;
	struct edit_result result = attempt(&edit, &item->body);
	if (result.fault) {
		room->engine->counters->edits_refused++;
		guards_report(room, seat, edit.id, result);
	} else {
		room->engine->counters->edits++;
	}
	/* The seat shows its spawn already, and must be told even if that is gone by the tick. */
	if (result.fault || edit.kind == EDIT_SPAWN)
		edit.work += interest_correct(room, seat, edit.id, result.fault, result.property);
	return edit.work;
}

bool state_room_take_edit(struct room *room, struct seat *seat, struct part *edit)
{
	struct member *member = member_of(room, seat);
	struct host *host = &room->state_room->host;
	if (edit->kind > EDIT_TAKE) {
		engine_drop(room->engine, DROP_MALFORMED);
		return false;
	}
	/* What comes after the end is acknowledged, so that the seat can leave. */
	if (room->state >= ROOM_CLOSING)
		return room->freeze != FROZEN_LEAVING;
	if (room->state != ROOM_RUNNING || room->freeze == FROZEN_LEAVING)
		return false;
	if (member->edit_credit <= 0) {
		room->engine->counters->inputs_deferred++;
		return false;
	}
	size_t cost = part_bytes(reader_left(&edit->body));
	if (edit->kind != EDIT_TERM)
		cost += take(room, seat, edit) / STEPS_PER_BYTE;
	else if (seat->number == host->seat)
		host->ready = read_u16(&edit->body) == host->term;
	member->edit_credit -= (int32_t)cost;
	return true;
}
