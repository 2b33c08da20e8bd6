#include "client/c/state/interpolation.h"

#include <string.h>

static void append(struct trail *trail, const float position[TRAIL_AXES], uint64_t at_us)
{
	if (trail->count == TRAIL_POINTS)
		memmove(trail->points, trail->points + 1, --trail->count * sizeof *trail->points);
	struct trail_point *point = &trail->points[trail->count++];
	point->at_us = at_us;
	memcpy(point->position, position, sizeof point->position);
}

void trail_jump(struct trail *trail, const float position[TRAIL_AXES])
{
	trail->count = 0;
	append(trail, position, 0);
}

void trail_extend(struct trail *trail, const float position[TRAIL_AXES], uint64_t at_us,
		  uint64_t now_us)
{
	struct trail_point last = trail->points[trail->count - 1];
	/* What is drawn at rest sets off from there, and not from where it would have been by now.
	 */
	if (last.at_us < now_us)
		append(trail, last.position, last.at_us = now_us);
	append(trail, position, at_us > last.at_us ? at_us : last.at_us + 1);
}

void trail_follow(const struct trail *trail, uint64_t now_us, float position[TRAIL_AXES])
{
	const struct trail_point *from = trail->points, *last = from + trail->count - 1;
	while (from < last && from[1].at_us <= now_us)
		from++;
	memcpy(position, from->position, sizeof from->position);
	if (from == last || now_us <= from->at_us)
		return;
	float share = (float)(now_us - from->at_us) / (float)(from[1].at_us - from->at_us);
	for (unsigned axis = 0; axis < TRAIL_AXES; axis++)
		position[axis] += (from[1].position[axis] - from->position[axis]) * share;
}
