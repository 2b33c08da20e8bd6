/* An entity's last positions, each with the time at which to draw it there. */
#pragma once

#include <stdint.h>

enum { INTERPOLATION_POINTS = 8, AXES = 3 };

struct interpolation_point {
	uint64_t at_us;
	float position[AXES];
};

struct interpolation_buffer {
	unsigned count;
	struct interpolation_point points[INTERPOLATION_POINTS]; /* oldest first */
};

void interpolation_jump(struct interpolation_buffer *buffer, const float position[AXES]);
void interpolation_add(struct interpolation_buffer *buffer, const float position[AXES],
		       uint64_t at_us, uint64_t now_us);

/* It stops at the last point, since a guess beyond that would go through walls. */
void interpolation_sample(const struct interpolation_buffer *buffer, uint64_t now_us,
			  float position[AXES]);
