#include "rooms/state/guards.h"

#include <math.h>
#include <stdlib.h>

#include "rooms/room/reports.h"

enum { OVERRIDE_GRACE_MS = 1000, REPORT_INTERVAL_US = US_PER_S };

/* Rounding in a game's own arithmetic must not add up to a refusal. */
static const double SPEED_TOLERANCE = 1.01;

struct edit_result guards_check_values(const struct state_room *state, unsigned parties,
				       uint8_t flags, const struct values *values)
{
	uint32_t forbidden = values->properties &
			     ~(state->writable[parties] & kind_of(state, flags)->properties);
	if (forbidden)
		return (struct edit_result){FAULT_FORBIDDEN, (uint8_t)lowest_bit(forbidden)};
	for_each_bit (index, values->properties)
		if (!property_is_in_range(&state->schema.properties[index], values->of[index].data))
			return (struct edit_result){FAULT_OUT_OF_RANGE, (uint8_t)index};
	return (struct edit_result){FAULT_NONE, NO_PROPERTY};
}

/* The lowest step of a precision can be a hair below the range, where no wall would be. */
static double in_cells(const struct schema *schema, double coordinate)
{
	const struct property *position = &schema->properties[schema->position];
	double offset = coordinate - position->min;
	return (offset < 0 && offset > -position->quantization.step ? 0 : offset) /
	       schema->walls.cell_size;
}

static struct point in_wall_cells(const struct schema *schema, struct point point)
{
	return (struct point){in_cells(schema, point.x), in_cells(schema, point.y)};
}

/* All before the grid is -1, and all beyond it is `count`. */
static int cell_at(double cells, int count)
{
	return cells < 0 ? -1 : cells < count ? (int)cells : count;
}

static bool is_wall(const struct walls *walls, int column, int row)
{
	if (column < 0 || column >= walls->columns || row < 0 || row >= walls->rows)
		return false;
	int cell = row * walls->columns + column;
	return walls->blocked[cell / 8] >> cell % 8 & 1;
}

bool guards_is_blocked(const struct schema *schema, struct point point)
{
	const struct walls *walls = &schema->walls;
	if (!walls->columns)
		return false;
	point = in_wall_cells(schema, point);
	return is_wall(walls, cell_at(point.x, walls->columns), cell_at(point.y, walls->rows));
}

/* Goes column by column. The first cell is free, so that what was put in a wall can walk out. */
static bool line_meets_wall(const struct walls *walls, struct point from, struct point to,
			    unsigned *work)
{
	int from_column = cell_at(from.x, walls->columns), from_row = cell_at(from.y, walls->rows);
	struct point left = from.x < to.x ? from : to, right = from.x < to.x ? to : from;
	int last = cell_at(right.x, walls->columns);
	double enters = left.y;
	for (int column = cell_at(left.x, walls->columns); column <= last; column++) {
		double leaves = column == last
					? right.y
					: left.y + (right.y - left.y) * (column + 1 - left.x) /
							   (right.x - left.x);
		int end = cell_at(fmax(enters, leaves), walls->rows);
		for (int row = cell_at(fmin(enters, leaves), walls->rows); row <= end;
		     row++, ++*work)
			if (is_wall(walls, column, row) &&
			    (column != from_column || row != from_row))
				return true;
		enters = leaves;
	}
	return false;
}

static bool meets_wall(const struct schema *schema, struct point from, struct point to,
		       unsigned *work)
{
	const struct walls *walls = &schema->walls;
	from = in_wall_cells(schema, from);
	to = in_wall_cells(schema, to);
	int from_column = cell_at(from.x, walls->columns), from_row = cell_at(from.y, walls->rows);
	int column = cell_at(to.x, walls->columns), row = cell_at(to.y, walls->rows);
	if (column == from_column && row == from_row)
		return false;
	/* Positions come once a tick, so an honest walk round a corner cuts it. */
	if (fabs(to.x - from.x) < 2 && fabs(to.y - from.y) < 2 && abs(column - from_column) == 1 &&
	    abs(row - from_row) == 1)
		return is_wall(walls, column, row) ||
		       (is_wall(walls, column, from_row) && is_wall(walls, from_column, row));
	return line_meets_wall(walls, from, to, work);
}

static double reach_in(const struct room *room, uint32_t ms)
{
	const struct schema *schema = &room->state_room->schema;
	/* A quantized path is a staircase, and each tick's move may be a diagonal step longer. */
	double rounding = schema->properties[schema->position].quantization.step * M_SQRT2;
	return (schema->max_speed * SPEED_TOLERANCE + rounding * room->tick_hz) * ms / 1000;
}

struct motion guards_fresh_motion(const struct room *room)
{
	return (struct motion){.moved_ms = room->engine->now_ms - room->settings.speed_slack_ms,
			       .overridden_ms = room->engine->now_ms - OVERRIDE_GRACE_MS};
}

enum fault guards_move(const struct room *room, struct motion *motion, struct point from,
		       struct point to, unsigned *work)
{
	const struct schema *schema = &room->state_room->schema;
	/* A slow room's every move is a whole tick long. */
	uint32_t saved_ms = room->settings.speed_slack_ms + room->period_us / US_PER_MS;
	double reach = fmin(motion->reach + reach_in(room, room->engine->now_ms - motion->moved_ms),
			    reach_in(room, saved_ms));
	double across = to.x - from.x, down = to.y - from.y;
	double length = schema->max_speed > 0 ? sqrt(across * across + down * down) : 0;
	if (length > reach)
		return FAULT_TOO_FAST;
	if (schema->walls.columns && meets_wall(schema, from, to, work))
		return FAULT_BLOCKED;
	motion->reach = (float)(reach - length);
	motion->moved_ms = room->engine->now_ms;
	return FAULT_NONE;
}

void guards_note_override(const struct room *room, struct entity *entity)
{
	entity->motion.overridden_ms = room->engine->now_ms;
}

static bool is_benign(const struct room *room, uint32_t id, enum fault fault)
{
	if (fault == FAULT_MALFORMED || fault == FAULT_OUT_OF_RANGE)
		return false;
	if (fault != FAULT_FORBIDDEN && fault != FAULT_TOO_FAST && fault != FAULT_BLOCKED)
		return true;
	const struct entity *entity = entity_find(room->state_room, id);
	const struct avatar *avatar = avatar_with_id(room, id);
	const struct motion *motion = entity ? &entity->motion : NULL;
	if (!motion && avatar && avatar->state == AVATAR_REMOVED)
		motion = &avatar->motion;
	return motion && room->engine->now_ms - motion->overridden_ms < OVERRIDE_GRACE_MS;
}

void guards_report(struct room *room, struct seat *seat, uint32_t id, struct edit_result result)
{
	struct violations *violations = &member_of(room, seat)->violations;
	if (is_benign(room, id, result.fault))
		return;
	violations->count++;
	violations->id = id;
	violations->fault = result.fault;
	violations->property = result.property;
	guards_flush_reports(room, seat);
}

void guards_flush_reports(struct room *room, struct seat *seat)
{
	struct violations *violations = &member_of(room, seat)->violations;
	if (!violations->count || room->engine->now_us < violations->quiet_until_us)
		return;
	const char *name = violations->property == NO_PROPERTY
				   ? ""
				   : room->state_room->schema.properties[violations->property].name;
	struct ipc_event event = {.kind = EVENT_VIOLATION,
				  .frame = room->head.frame,
				  .seat_count = 1,
				  .fault = violations->fault,
				  .entity = violations->id,
				  .count = violations->count};
	report_event(room, event, &seat->number,
		     (struct bytes){(const uint8_t *)name, strlen(name)});
	*violations =
		(struct violations){.quiet_until_us = room->engine->now_us + REPORT_INTERVAL_US};
}
