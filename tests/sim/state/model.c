#include "tests/sim/state/model.h"

#include <math.h>

static void read_flags(const struct schema *schema, struct edit *edit, uint8_t flags)
{
	edit->malformed = schema->kind_count && flags >> 4 >= schema->kind_count;
	edit->after.flags = flags & (schema->kind_count ? 0xf3 : 0x03);
	if (schema->cell_size > 0 && !(test_kind(schema, flags).properties >> schema->position & 1))
		edit->after.flags |= ENTITY_GLOBAL;
}

struct edit model_read_edit(const struct model *model, uint16_t seat, struct part item)
{
	struct reader *body = &item.body;
	struct edit edit = {.kind = item.kind, .seat = seat};
	if (edit.kind == EDIT_TERM) {
		edit.term = read_u16(body);
	} else {
		uint32_t id = read_u32(body);
		edit.before = entity_list_find(&model->entities, id);
		edit.after = edit.before && edit.kind != EDIT_SPAWN
				     ? *edit.before
				     : test_entity_blank(model->schema, id, seat, 0);
	}
	if (edit.kind == EDIT_SPAWN || edit.kind == EDIT_GIVE)
		edit.after.owner = read_u16(body);
	if (edit.kind == EDIT_SPAWN)
		read_flags(model->schema, &edit, read_u8(body));
	if (edit.kind == EDIT_TAKE) {
		edit.known_owner = read_u16(body);
		edit.after.owner = seat;
	}
	if (edit.kind == EDIT_SPAWN || edit.kind == EDIT_WRITE)
		edit.mask = test_entity_read(model->schema, &edit.after, body);
	edit.malformed |= body->failed;
	return edit;
}

static int cell_at(const struct schema *schema, double offset)
{
	return (int)fmax(0, fmin(floor(offset / schema->cell_size), schema_grid_side(schema) - 1));
}

static bool is_well_outside(const struct schema *schema, int cell, double offset)
{
	return offset < (cell - 0.125) * schema->cell_size ||
	       offset > (cell + 1.125) * schema->cell_size;
}

static void place(const struct schema *schema, struct test_entity *entity, bool is_new)
{
	if (!(schema->cell_size > 0))
		return;
	struct point at = test_entity_position(schema, entity);
	double origin = schema->properties[schema->position].min;
	if (is_new || is_well_outside(schema, entity->column, at.x - origin) ||
	    is_well_outside(schema, entity->row, at.y - origin)) {
		entity->column = cell_at(schema, at.x - origin);
		entity->row = cell_at(schema, at.y - origin);
	}
}

static void write_values(struct model *model, const struct edit *edit)
{
	const struct schema *schema = model->schema;
	struct test_entity after = edit->after;
	if (schema->position != NO_PROPERTY)
		model_spend_reach(model, &after,
				  point_distance(test_entity_position(schema, edit->before),
						 test_entity_position(schema, &after)));
	place(schema, &after, false);
	*edit->before = after;
}

/* MODEL_SEATS_MAX if it is no seat's avatar. */
static unsigned seat_seeing_from(uint32_t id)
{
	return (uint16_t)id || seat_of_id(id) >= MODEL_SEATS_MAX ? MODEL_SEATS_MAX : seat_of_id(id);
}

/* A spawn as a kind without the position is no move, and is not remembered. */
static unsigned seat_placed_by(const struct model *model, const struct test_entity *entity)
{
	const struct schema *schema = model->schema;
	return schema->position != NO_PROPERTY &&
			       test_kind(schema, entity->flags).properties >> schema->position & 1
		       ? seat_seeing_from(entity->id)
		       : MODEL_SEATS_MAX;
}

struct test_entity model_removed_avatar(const struct model *model, const struct edit *edit)
{
	unsigned number = seat_placed_by(model, &edit->after);
	if (number == MODEL_SEATS_MAX || !model->seats[number].lost_avatar)
		return (struct test_entity){0};
	const struct model_seat *seat = &model->seats[number];
	return (struct test_entity){.id = edit->after.id,
				    .min_reach = seat->min_reach,
				    .max_reach = seat->max_reach,
				    .changed_us = seat->moved_us};
}

static void spawn(struct model *model, const struct edit *edit)
{
	struct test_entity *entity = entity_list_add(&model->entities, &edit->after);
	unsigned number = seat_placed_by(model, entity);
	entity->changed_us = model->now_us;
	entity->max_reach = INFINITY;
	place(model->schema, entity, true);
	if (number < MODEL_SEATS_MAX) {
		model->seats[number].had_avatar = model->seats[number].held;
		model->seats[number].lost_avatar = false;
	}
}

static void remove_entity(struct model *model, struct test_entity *entity)
{
	unsigned number = seat_placed_by(model, entity);
	if (number < MODEL_SEATS_MAX && model->seats[number].had_avatar) {
		struct model_seat *seat = &model->seats[number];
		seat->lost_avatar = true;
		seat->avatar_at = test_entity_position(model->schema, entity);
		seat->min_reach = entity->min_reach;
		seat->max_reach = entity->max_reach;
		seat->moved_us = entity->changed_us;
	}
	entity_list_remove(&model->entities, entity);
}

void model_apply(struct model *model, const struct edit *edit)
{
	if (edit->kind == EDIT_TERM) {
		model->seats[edit->seat].claims_term = true;
		model->seats[edit->seat].term = edit->term;
	} else if (edit->kind == EDIT_SPAWN) {
		spawn(model, edit);
	} else if (edit->kind == EDIT_WRITE) {
		write_values(model, edit);
	} else if (edit->kind == EDIT_GIVE) {
		edit->before->owner = edit->after.owner;
	} else if (edit->kind == EDIT_TAKE) {
		edit->before->flags |= edit->before->owner == OWNER_HOST ? ENTITY_OUTLIVES : 0;
		edit->before->owner = edit->seat;
	} else if (edit->kind == EDIT_REMOVE) {
		remove_entity(model, edit->before);
	}
}

void model_note_departure(struct model *model, uint16_t seat)
{
	model->seats[seat].claims_term = false;
	for (unsigned i = model->entities.count; i--;) {
		struct test_entity *entity = &model->entities.all[i];
		if (entity->owner == seat && entity->flags & ENTITY_OUTLIVES)
			entity->owner = OWNER_HOST;
		else if (entity->owner == seat)
			remove_entity(model, entity);
	}
	model->seats[seat].had_avatar = model->seats[seat].lost_avatar = false;
}

unsigned model_parties(const struct model *model, uint16_t seat, uint16_t owner, bool is_host)
{
	unsigned parties = PARTY_EVERYONE;
	if (owner == seat || (owner == OWNER_HOST && is_host))
		parties |= PARTY_OWNER;
	if (is_host)
		parties |= PARTY_HOST;
	if (model->seats[seat].role == ROLE_AUTHORITY)
		parties |= PARTY_AUTHORITY;
	return parties;
}

bool model_sees(const struct model *model, uint16_t seat, const struct test_entity *entity)
{
	if (!(model->schema->cell_size > 0) || model->seats[seat].role != ROLE_PLAYER ||
	    seat == model->host || entity->flags & ENTITY_GLOBAL || entity->owner == seat)
		return true;
	const struct test_entity *avatar = entity_list_find(&model->entities, avatar_of(seat));
	return avatar && __builtin_abs(avatar->column - entity->column) <= 1 &&
	       __builtin_abs(avatar->row - entity->row) <= 1;
}

uint32_t model_readable(const struct model *model, uint16_t seat, const struct test_entity *entity)
{
	unsigned parties = model_parties(model, seat, entity->owner, seat == model->host);
	uint32_t readable = 0;
	for (unsigned i = 0; i < model->schema->count; i++) {
		const struct property *property = &model->schema->properties[i];
		if (parties & (property->readers | property->writers | PARTY_AUTHORITY))
			readable |= 1U << i;
	}
	return readable;
}

struct test_entity model_view(const struct model *model, uint16_t seat,
			      const struct test_entity *entity)
{
	struct test_entity view =
		test_entity_blank(model->schema, entity->id, entity->owner, entity->flags);
	for_each_bit (i, model_readable(model, seat, entity))
		test_entity_set(model->schema, &view, i, test_entity_get(model->schema, entity, i));
	return view;
}
