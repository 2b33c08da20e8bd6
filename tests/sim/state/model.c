#include "tests/sim/state/model.h"

#include <math.h>

struct edit model_read_edit(const struct model *model, uint16_t seat, struct part item)
{
	struct reader *body = &item.body;
	struct edit edit = {.kind = item.kind, .seat = seat};
	if (edit.kind == EDIT_TERM) {
		edit.term = read_u16(body);
	} else {
		uint32_t id = read_u32(body);
		edit.before = things_find(&model->things, id);
		edit.after = edit.before && edit.kind != EDIT_SPAWN
				     ? *edit.before
				     : thing_blank(model->schema, id, seat, 0);
	}
	if (edit.kind == EDIT_SPAWN || edit.kind == EDIT_GIVE)
		edit.after.owner = read_u16(body);
	if (edit.kind == EDIT_SPAWN)
		edit.after.flags = read_u8(body) & ENTITY_FLAGS;
	if (edit.kind == EDIT_SPAWN || edit.kind == EDIT_WRITE)
		edit.mask = thing_read(model->schema, &edit.after, body);
	edit.malformed = body->failed;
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

static void place(const struct schema *schema, struct thing *thing, bool is_new)
{
	if (!(schema->cell_size > 0))
		return;
	struct point at = thing_position(schema, thing);
	double origin = schema->properties[schema->position].min;
	if (is_new || is_well_outside(schema, thing->column, at.x - origin) ||
	    is_well_outside(schema, thing->row, at.y - origin)) {
		thing->column = cell_at(schema, at.x - origin);
		thing->row = cell_at(schema, at.y - origin);
	}
}

static void write_values(struct model *model, const struct edit *edit)
{
	const struct schema *schema = model->schema;
	struct thing after = edit->after;
	if (schema->position != NO_PROPERTY)
		model_spend_reach(model, &after,
				  point_distance(thing_position(schema, edit->before),
						 thing_position(schema, &after)));
	place(schema, &after, false);
	*edit->before = after;
}

/* MODEL_SEATS_MAX if it is no seat's avatar. */
static unsigned seat_seeing_from(uint32_t id)
{
	return (uint16_t)id || seat_of_id(id) >= MODEL_SEATS_MAX ? MODEL_SEATS_MAX : seat_of_id(id);
}

struct thing model_removed_avatar(const struct model *model, const struct edit *edit)
{
	unsigned number = seat_seeing_from(edit->after.id);
	if (number == MODEL_SEATS_MAX || !model->seats[number].lost_avatar)
		return (struct thing){0};
	const struct model_seat *seat = &model->seats[number];
	return (struct thing){.id = edit->after.id,
			      .min_reach = seat->min_reach,
			      .max_reach = seat->max_reach,
			      .changed_us = seat->moved_us};
}

static void spawn(struct model *model, const struct edit *edit)
{
	struct thing *thing = things_add(&model->things, &edit->after);
	unsigned number = seat_seeing_from(thing->id);
	thing->changed_us = model->now_us;
	thing->max_reach = INFINITY;
	place(model->schema, thing, true);
	if (number < MODEL_SEATS_MAX) {
		model->seats[number].had_avatar = model->seats[number].held;
		model->seats[number].lost_avatar = false;
	}
}

static void remove_thing(struct model *model, struct thing *thing)
{
	unsigned number = seat_seeing_from(thing->id);
	if (number < MODEL_SEATS_MAX && model->seats[number].had_avatar &&
	    model->schema->position != NO_PROPERTY) {
		struct model_seat *seat = &model->seats[number];
		seat->lost_avatar = true;
		seat->avatar_at = thing_position(model->schema, thing);
		seat->min_reach = thing->min_reach;
		seat->max_reach = thing->max_reach;
		seat->moved_us = thing->changed_us;
	}
	things_remove(&model->things, thing);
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
	} else if (edit->kind == EDIT_REMOVE) {
		remove_thing(model, edit->before);
	}
}

void model_note_departure(struct model *model, uint16_t seat)
{
	model->seats[seat].claims_term = false;
	for (unsigned i = model->things.count; i--;) {
		struct thing *thing = &model->things.all[i];
		if (thing->owner == seat && thing->flags & ENTITY_OUTLIVES)
			thing->owner = OWNER_HOST;
		else if (thing->owner == seat)
			remove_thing(model, thing);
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

bool model_sees(const struct model *model, uint16_t seat, const struct thing *thing)
{
	if (!(model->schema->cell_size > 0) || model->seats[seat].role != ROLE_PLAYER ||
	    seat == model->host || thing->flags & ENTITY_GLOBAL || thing->owner == seat)
		return true;
	const struct thing *avatar = things_find(&model->things, avatar_of(seat));
	return avatar && __builtin_abs(avatar->column - thing->column) <= 1 &&
	       __builtin_abs(avatar->row - thing->row) <= 1;
}

uint32_t model_readable(const struct model *model, uint16_t seat, const struct thing *thing)
{
	unsigned parties = model_parties(model, seat, thing->owner, seat == model->host);
	uint32_t readable = 0;
	for (unsigned i = 0; i < model->schema->count; i++) {
		const struct property *property = &model->schema->properties[i];
		if (parties & (property->readers | property->writers | PARTY_AUTHORITY))
			readable |= 1U << i;
	}
	return readable;
}

struct thing model_view(const struct model *model, uint16_t seat, const struct thing *thing)
{
	struct thing view = thing_blank(model->schema, thing->id, thing->owner, thing->flags);
	for_each_bit (i, model_readable(model, seat, thing))
		thing_set(model->schema, &view, i, thing_get(model->schema, thing, i));
	return view;
}
