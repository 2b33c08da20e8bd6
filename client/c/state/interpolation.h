/* An entity's last numeric values, each with the time at which to draw it so. */
#pragma once

#include "protocol/property.h"

enum { INTERPOLATION_POINTS = 8 };

struct interpolation_buffer {
	unsigned count;
	uint64_t at_us[INTERPOLATION_POINTS]; /* oldest first */
	size_t point_bytes;
	uint8_t *points; /* each is a copy of the values; not owned */
};

void interpolation_jump(struct interpolation_buffer *buffer, const uint8_t *values);
void interpolation_add(struct interpolation_buffer *buffer, const uint8_t *values, uint64_t at_us,
		       uint64_t now_us);

/* One value, at `offset` among them, is drawn so from now on. */
void interpolation_fix(struct interpolation_buffer *buffer, size_t offset, struct bytes value);

/* It stops at the last point, since a guess beyond that would go through walls. */
void interpolation_sample(const struct interpolation_buffer *buffer,
			  const struct property *property, size_t offset, uint64_t now_us,
			  float *elements, size_t count);
