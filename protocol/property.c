#include "protocol/property.h"

#include <float.h>

#include "protocol/quantize.h"

#define AS_ROW(symbol, name, bytes) {name, bytes},
static const struct {
	const char *name;
	size_t bytes;
} TYPES[TYPE_COUNT] = {PROPERTY_TYPES(AS_ROW)};

const char *property_type_name(enum property_type type)
{
	return TYPES[type].name;
}

size_t property_element_bytes(enum property_type type)
{
	return TYPES[type].bytes;
}

void property_type_range(enum property_type type, double *min, double *max)
{
	double values = (double)(UINT64_C(1) << 8 * TYPES[type].bytes);
	bool is_real = type == TYPE_F32 || type >= TYPE_ANGLE;
	bool is_signed = type == TYPE_I8 || type == TYPE_I16 || type == TYPE_I32;
	*min = is_real ? -FLT_MAX : is_signed ? -values / 2 : 0;
	*max = is_real ? FLT_MAX : type == TYPE_BOOL ? 1 : *min + values - 1;
}

size_t property_bytes(const struct property *property)
{
	if (property_is_quantized(property))
		return quantized_bytes(property);
	return property->length * TYPES[property->type].bytes +
	       (property_is_sized(property) ? length_bytes(property->length) : 0);
}

static inline double plain_element(const struct property *property, const uint8_t *value,
				   unsigned index)
{
	size_t size = TYPES[property->type].bytes;
	struct reader element = reader_of(value + index * size, size);
	switch (property->type) {
	case TYPE_I8:
		return (int8_t)read_u8(&element);
	case TYPE_U16:
		return read_u16(&element);
	case TYPE_I16:
		return (int16_t)read_u16(&element);
	case TYPE_U32:
		return read_u32(&element);
	case TYPE_I32:
		return (int32_t)read_u32(&element);
	case TYPE_F32:
		return read_f32(&element);
	default:
		return read_u8(&element);
	}
}

double property_element(const struct property *property, const uint8_t *value, unsigned index)
{
	return property_is_quantized(property) ? quantized_element(property, value, index)
					       : plain_element(property, value, index);
}

bool property_is_in_range(const struct property *property, const uint8_t *value)
{
	if (property_is_quantized(property))
		return quantized_is_in_range(property, value);
	for (unsigned i = 0; !property_is_sized(property) && i < property->length; i++) {
		double element = plain_element(property, value, i);
		if (!(element >= property->min && element <= property->max))
			return false;
	}
	return true;
}
