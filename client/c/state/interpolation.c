#include "client/c/state/interpolation.h"

#include <assert.h>
#include <string.h>

static void append(struct interpolation_buffer *buffer, const float position[AXES], uint64_t at_us)
{
	if (buffer->count == INTERPOLATION_POINTS)
		memmove(buffer->points, buffer->points + 1,
			--buffer->count * sizeof *buffer->points);
	struct interpolation_point *point = &buffer->points[buffer->count++];
	point->at_us = at_us;
	memcpy(point->position, position, sizeof point->position);
}

void interpolation_jump(struct interpolation_buffer *buffer, const float position[AXES])
{
	buffer->count = 0;
	append(buffer, position, 0);
}

void interpolation_add(struct interpolation_buffer *buffer, const float position[AXES],
		       uint64_t at_us, uint64_t now_us)
{
	assert(buffer->count);
	struct interpolation_point last = buffer->points[buffer->count - 1];
	/* An entity at rest starts from there, not from where it would have been by now. */
	if (last.at_us < now_us)
		append(buffer, last.position, last.at_us = now_us);
	append(buffer, position, at_us > last.at_us ? at_us : last.at_us + 1);
}

void interpolation_sample(const struct interpolation_buffer *buffer, uint64_t now_us,
			  float position[AXES])
{
	assert(buffer->count);
	const struct interpolation_point *from = buffer->points, *last = from + buffer->count - 1;
	while (from < last && from[1].at_us <= now_us)
		from++;
	memcpy(position, from->position, sizeof from->position);
	if (from == last || now_us <= from->at_us)
		return;
	float share = (float)(now_us - from->at_us) / (float)(from[1].at_us - from->at_us);
	for (unsigned axis = 0; axis < AXES; axis++)
		position[axis] += (from[1].position[axis] - from->position[axis]) * share;
}
