#include "client/c/state/interpolation.h"

#include <assert.h>

#include "protocol/numbers.h"
#include "protocol/quantize.h"

static uint8_t *point_at(const struct interpolation_buffer *buffer, unsigned index)
{
	return buffer->points + index * buffer->point_bytes;
}

/* It starts as a copy of the last. */
static uint8_t *append(struct interpolation_buffer *buffer, uint64_t at_us)
{
	if (buffer->count == INTERPOLATION_POINTS) {
		buffer->count--;
		memmove(buffer->at_us, buffer->at_us + 1, buffer->count * sizeof *buffer->at_us);
		memmove(buffer->points, point_at(buffer, 1), buffer->count * buffer->point_bytes);
	}
	uint8_t *point = point_at(buffer, buffer->count);
	buffer->at_us[buffer->count++] = at_us;
	return memcpy(point, point - buffer->point_bytes, buffer->point_bytes);
}

void interpolation_jump(struct interpolation_buffer *buffer, const uint8_t *values)
{
	buffer->count = 1;
	buffer->at_us[0] = 0;
	memcpy(buffer->points, values, buffer->point_bytes);
}

void interpolation_add(struct interpolation_buffer *buffer, const uint8_t *values, uint64_t at_us,
		       uint64_t now_us)
{
	assert(buffer->count);
	/* An entity at rest starts from there, not from where it would have been by now. */
	if (buffer->at_us[buffer->count - 1] < now_us)
		append(buffer, now_us);
	at_us = max(at_us, buffer->at_us[buffer->count - 1] + 1);
	memcpy(append(buffer, at_us), values, buffer->point_bytes);
}

void interpolation_fix(struct interpolation_buffer *buffer, size_t offset, struct bytes value)
{
	for (unsigned i = 0; i < buffer->count; i++)
		memcpy(point_at(buffer, i) + offset, value.data, value.size);
}

/* A quaternion and its negative are one rotation, and the nearer of the two is the short way. */
static void blend_quaternions(const struct property *property, const uint8_t *from,
			      const uint8_t *to, double share, float *elements, size_t count)
{
	double blend[QUATERNION_ELEMENTS], dot = 0;
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		dot += property_element(property, from, i) * property_element(property, to, i);
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		blend[i] = property_element(property, from, i) * (1 - share) +
			   property_element(property, to, i) * (dot < 0 ? -share : share);
	quaternion_normalize(blend);
	for (unsigned i = 0; i < count; i++)
		elements[i] = (float)blend[i];
}

void interpolation_sample(const struct interpolation_buffer *buffer,
			  const struct property *property, size_t offset, uint64_t now_us,
			  float *elements, size_t count)
{
	assert(buffer->count && count <= property->length);
	const uint64_t *at_us = buffer->at_us;
	unsigned first = 0;
	while (first + 1 < buffer->count && at_us[first + 1] <= now_us)
		first++;
	bool moves = first + 1 < buffer->count && now_us > at_us[first];
	double share =
		moves ? (double)(now_us - at_us[first]) / (double)(at_us[first + 1] - at_us[first])
		      : 0;
	const uint8_t *from = point_at(buffer, first) + offset;
	const uint8_t *to = point_at(buffer, first + moves) + offset;
	if (property->type == TYPE_QUATERNION) {
		blend_quaternions(property, from, to, share, elements, count);
		return;
	}
	for (unsigned i = 0; i < count; i++) {
		double start = property_element(property, from, i);
		double way = property_element(property, to, i) - start;
		elements[i] = (float)(property->type == TYPE_ANGLE
					      ? angle_wrap(start + angle_wrap(way) * share)
					      : start + way * share);
	}
}
