/* Which edits the relay must apply, and which it must refuse. */
#include <math.h>

#include "protocol/numbers.h"
#include "tests/sim/state/model.h"

static enum expectation refuse_if(bool condition)
{
	return condition ? MUST_REFUSE : MUST_APPLY;
}

static enum expectation doubt_if(bool condition)
{
	return condition ? MAY_REFUSE : MUST_APPLY;
}

double point_distance(struct point a, struct point b)
{
	return hypot(a.x - b.x, a.y - b.y);
}

void model_spend_reach(const struct model *model, struct test_entity *entity, double distance)
{
	double speed = model->schema->max_speed;
	double earned = speed * (double)(model->now_us - entity->changed_us) / US_PER_S;
	double savings = speed * model->settings->speed_slack_ms / 1000;
	double tick = speed / model->settings->tick_hz;
	double step = model->schema->properties[model->schema->position].quantization.step;
	double leeway = speed > 0 ? 1 + M_SQRT2 * step * model->settings->tick_hz / speed : 1;
	entity->min_reach = fmax(0, fmin(entity->min_reach + earned, savings) - distance);
	entity->max_reach = fmin(entity->max_reach + earned * leeway, (savings + tick) * leeway);
	entity->changed_us = model->now_us;
}

static enum expectation rule_on_speed(const struct model *model, struct test_entity entity,
				      double distance)
{
	if (!(model->schema->max_speed > 0) || distance == 0)
		return MUST_APPLY;
	model_spend_reach(model, &entity, 0);
	double margin = model->schema->max_speed / model->settings->tick_hz;
	return stricter(refuse_if(distance > entity.max_reach * 1.01),
			doubt_if(distance > entity.min_reach * 0.99 - margin));
}

static int wall_index(const struct schema *schema, double coordinate)
{
	return (int)floor((coordinate - schema->properties[schema->position].min) /
			  schema->walls.cell_size);
}

/* The specification does not say what lies beyond the map. */
static enum expectation rule_on_cell(const struct walls *walls, int column, int row)
{
	if (column < 0 || row < 0 || column >= walls->columns || row >= walls->rows)
		return MAY_REFUSE;
	int bit = row * walls->columns + column;
	return refuse_if(walls->blocked[bit / 8] >> bit % 8 & 1);
}

bool model_is_blocked(const struct schema *schema, struct point point)
{
	return schema->walls.columns && rule_on_cell(&schema->walls, wall_index(schema, point.x),
						     wall_index(schema, point.y)) == MUST_REFUSE;
}

/* A move must not end in a wall, and is safe if there is none in the box around it. */
static enum expectation rule_on_walls(const struct schema *schema, struct point from,
				      struct point to)
{
	if (!schema->walls.columns)
		return MUST_APPLY;
	if (model_is_blocked(schema, to) && !model_is_blocked(schema, from))
		return MUST_REFUSE;
	for (int row = wall_index(schema, fmin(from.y, to.y));
	     row <= wall_index(schema, fmax(from.y, to.y)); row++)
		for (int column = wall_index(schema, fmin(from.x, to.x));
		     column <= wall_index(schema, fmax(from.x, to.x)); column++)
			if (rule_on_cell(&schema->walls, column, row))
				return MAY_REFUSE;
	return MUST_APPLY;
}

static enum expectation rule_on_respawn(const struct model *model, const struct edit *edit,
					unsigned parties)
{
	const struct schema *schema = model->schema;
	struct test_entity removed = model_removed_avatar(model, edit);
	bool host_places = parties & PARTY_HOST &&
			   (test_kind(schema, edit->after.flags).spawners == PARTY_HOST ||
			    removed.id != avatar_of(edit->seat));
	if (!removed.id || schema->respawns_anywhere || host_places ||
	    !(parties & schema->properties[schema->position].writers))
		return MUST_APPLY;
	struct point from = model->seats[seat_of_id(removed.id)].avatar_at;
	struct point to = test_entity_position(schema, &edit->after);
	return stricter(rule_on_speed(model, removed, point_distance(from, to)),
			rule_on_walls(schema, from, to));
}

static enum expectation rule_on_move(const struct model *model, const struct edit *edit,
				     unsigned parties)
{
	const struct schema *schema = model->schema;
	if (schema->position == NO_PROPERTY || parties & PARTY_AUTHORITY ||
	    (parties & PARTY_HOST && edit->after.owner == OWNER_HOST))
		return MUST_APPLY;
	struct point to = test_entity_position(schema, &edit->after);
	if (edit->kind == EDIT_SPAWN)
		return stricter(doubt_if(rule_on_walls(schema, to, to)),
				rule_on_respawn(model, edit, parties));
	if (!(edit->mask >> schema->position & 1))
		return MUST_APPLY;
	struct point from = test_entity_position(schema, edit->before);
	if (model->era > 1 && from.x == 0 && from.y == 0 &&
	    !(schema->properties[schema->position].writers & (PARTY_EVERYONE | PARTY_OWNER)))
		return stricter(MAY_REFUSE, rule_on_walls(schema, to, to));
	return stricter(rule_on_speed(model, *edit->before, point_distance(from, to)),
			rule_on_walls(schema, from, to));
}

static bool is_a_rotation(const struct property *property, struct bytes value)
{
	double sum = 0;
	for (unsigned i = 0; i < 4; i++) {
		double element =
			i == 3U - value.data[0] % 4 ? 0 : property_element(property, value.data, i);
		sum += fabs(element) > 0.7073 ? 1 : element * element;
	}
	return sum < 1;
}

static bool is_in_range(const struct property *property, struct bytes value)
{
	if (property->type == TYPE_QUATERNION)
		return is_a_rotation(property, value);
	double margin = property->quantization.step / 2;
	for (unsigned i = 0; !property_is_sized(property) && i < property->length; i++) {
		double element = property_element(property, value.data, i);
		if (!(element >= property->min - margin && element <= property->max + margin))
			return false;
	}
	return true;
}

static enum expectation rule_on_values(const struct model *model, const struct edit *edit,
				       unsigned parties)
{
	for_each_bit (i, edit->mask) {
		const struct property *property = &model->schema->properties[i];
		if (!(parties & (property->writers | PARTY_AUTHORITY)) ||
		    !(test_kind(model->schema, edit->after.flags).properties >> i & 1) ||
		    !is_in_range(property, test_entity_get(model->schema, &edit->after, i)))
			return MUST_REFUSE;
	}
	return rule_on_move(model, edit, parties);
}

static bool may_own(const struct model *model, uint16_t owner)
{
	return owner == OWNER_HOST || (owner < MODEL_SEATS_MAX && model->seats[owner].held &&
				       model->seats[owner].role != ROLE_SPECTATOR);
}

static bool is_at_quota(const struct model *model, const struct edit *edit)
{
	unsigned owned = 0, spawned = 0;
	for_each_entity(entity, &model->entities)
	{
		owned += entity->owner == edit->after.owner;
		spawned += edit->kind == EDIT_SPAWN && entity->id >> 16 == edit->seat + 1U;
	}
	return max(owned, spawned) >= model->settings->entities_per_seat;
}

static enum expectation rule_on_new_owner(const struct model *model, const struct edit *edit,
					  unsigned parties)
{
	uint16_t owner = edit->after.owner;
	if (!may_own(model, owner))
		return MUST_REFUSE;
	bool binds = !(parties & (PARTY_HOST | PARTY_AUTHORITY)) && owner != OWNER_HOST &&
		     model->seats[owner].role == ROLE_PLAYER;
	return refuse_if(binds && is_at_quota(model, edit));
}

static bool may_spawn(const struct model *model, const struct edit *edit, unsigned parties)
{
	return parties & (test_kind(model->schema, edit->after.flags).spawners | PARTY_AUTHORITY);
}

static enum expectation rule_on_spawn(const struct model *model, const struct edit *edit,
				      unsigned parties)
{
	const struct test_entity *entity = &edit->after;
	if (!entity->id || edit->before || model->entities.count >= model->settings->entities)
		return MUST_REFUSE;
	bool for_itself = entity->owner == edit->seat;
	bool is_unfit = entity->id == avatar_of(edit->seat) &&
			model->schema->non_avatar_kinds >> (entity->flags >> 4) & 1;
	bool allowed = may_spawn(model, edit, parties) &&
		       (parties & (PARTY_HOST | PARTY_AUTHORITY) ||
			(for_itself && !is_unfit && entity->id >> 16 == edit->seat + 1U));
	enum expectation expected = refuse_if(!allowed);
	bool is_others_avatar = !(uint16_t)entity->id && entity->id != avatar_of(edit->seat);
	const struct model_seat *seat = &model->seats[edit->seat];
	uint64_t until_us = max(model->republish_until_us,
				seat->given_since_crash ? 0 : seat->back_us + REPUBLISH_US);
	/* The model does not know which seats the checkpoint had seen join. */
	if (!allowed && parties & PARTY_OWNER && !is_others_avatar && model->republish_until_us &&
	    model->now_us < until_us + US_PER_S)
		expected = doubt_if(model->now_us + US_PER_S > model->republish_until_us);
	return stricter(expected, stricter(rule_on_new_owner(model, edit, parties),
					   rule_on_values(model, edit, parties)));
}

static enum expectation rule_on_take(const struct model *model, const struct edit *edit,
				     unsigned parties)
{
	const struct test_entity *entity = edit->before;
	enum take_rule rule = test_kind(model->schema, entity->flags).take;
	if (rule == TAKE_NEVER || !model_sees(model, edit->seat, entity) || !(uint16_t)entity->id)
		return MUST_REFUSE;
	if (entity->owner == edit->seat)
		return MUST_APPLY;
	if (entity->owner != edit->known_owner ||
	    (rule == TAKE_FROM_HOST && entity->owner != OWNER_HOST))
		return MUST_REFUSE;
	return rule_on_new_owner(model, edit, parties);
}

static enum expectation rule_on_kind(const struct model *model, const struct edit *edit)
{
	const struct model_seat *seat = &model->seats[edit->seat];
	bool is_host = model->host == edit->seat && seat->claims_term && seat->term == model->term;
	if (edit->kind == EDIT_SPAWN)
		return rule_on_spawn(model, edit,
				     model_parties(model, edit->seat, edit->after.owner, is_host));
	if (!edit->before)
		return MUST_REFUSE;
	unsigned parties = model_parties(model, edit->seat, edit->before->owner, is_host);
	if (edit->kind == EDIT_WRITE)
		return stricter(doubt_if(!edit->mask), rule_on_values(model, edit, parties));
	if (edit->kind == EDIT_TAKE)
		return rule_on_take(model, edit, parties);
	if (parties == PARTY_EVERYONE)
		return MUST_REFUSE;
	if (edit->kind == EDIT_REMOVE)
		return refuse_if(!may_spawn(model, edit, parties));
	if (edit->after.owner == edit->before->owner)
		return MAY_REFUSE;
	return rule_on_new_owner(model, edit, parties);
}

enum expectation oracle_expect(const struct model *model, const struct edit *edit)
{
	if (edit->malformed)
		return MUST_REFUSE;
	return edit->kind == EDIT_TERM ? MUST_APPLY : rule_on_kind(model, edit);
}
