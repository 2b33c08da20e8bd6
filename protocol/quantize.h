/* Values with a stated precision, which take only the bits that they need. */
#pragma once

#include "protocol/property.h"

/* From zero. A float holds so many exactly enough that a value is the same when it is set again. */
enum { QUANTIZED_STEPS_MAX = 1 << 22 };

#define FULL_TURN 6.283185307179586

/* For the property's type and, if that is TYPE_FIXED, its range. False if it is too fine. */
bool quantization_choose(struct property *property, double precision);

void quantization_write(struct writer *writer, const struct quantization *quantization);
bool quantization_read(struct quantization *quantization, struct reader *reader);

static inline size_t quantized_bytes(const struct property *property)
{
	size_t bits = (size_t)property->quantization.bits * property->length;
	if (property->type == TYPE_QUATERNION)
		bits += QUATERNION_INDEX_BITS - (size_t)property->quantization.bits;
	return (bits + 7) / 8;
}

/* False for an element that is out of range or not a number, and for a quaternion of zeros. */
bool quantize(const struct property *property, const float *elements, uint8_t *value);

double quantized_element(const struct property *property, const uint8_t *value, unsigned index);
bool quantized_is_in_range(const struct property *property, const uint8_t *value);

/* Scales it to a length of 1. False if it has none. */
bool quaternion_normalize(double quaternion[QUATERNION_ELEMENTS]);

/* The same angle, from -π to π. */
double angle_wrap(double radians);
