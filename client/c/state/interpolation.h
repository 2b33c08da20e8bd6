/* An entity's last positions, each with the time at which to draw it there. */
#pragma once

#include <stdint.h>

enum { TRAIL_POINTS = 8, TRAIL_AXES = 3 };

struct trail_point {
	uint64_t at_us;
	float position[TRAIL_AXES];
};

struct trail {
	unsigned count;
	struct trail_point points[TRAIL_POINTS]; /* oldest first */
};

void trail_jump(struct trail *trail, const float position[TRAIL_AXES]);
void trail_extend(struct trail *trail, const float position[TRAIL_AXES], uint64_t at_us,
		  uint64_t now_us);

/* It stops at the last point, since a guess beyond that would go through walls. */
void trail_follow(const struct trail *trail, uint64_t now_us, float position[TRAIL_AXES]);
