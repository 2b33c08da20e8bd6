#include "protocol/quantize.h"

#include <float.h>

/* A quaternion is sent without its largest element, and the others are at most this. */
static const double QUATERNION_REACH = 0.7072;
/* A rotation is off by at most this many steps of its elements. */
static const double QUATERNION_ERROR_STEPS = 3.5;
/* A limit is rounded into the range, unless it is all but on a step. */
static const double INWARD_STEPS = 0.499;
/* Beyond this a float no longer says where in a turn it is. */
static const double RADIANS_MAX = 1e9;

/* These three keep the client library from needing libm. */
static double magnitude(double number)
{
	return number < 0 ? -number : number;
}

static int64_t nearest(double number)
{
	return (int64_t)(number < 0 ? number - 0.5 : number + 0.5);
}

/* For a number from 0.01 to 4. */
static double square_root(double number)
{
	enum { ITERATIONS = 8 };
	double root = 1;
	for (unsigned i = 0; i < ITERATIONS; i++)
		root = (root + number / root) / 2;
	return root;
}

double angle_wrap(double radians)
{
	if (!(magnitude(radians) <= RADIANS_MAX))
		return 0;
	return radians - FULL_TURN * (double)nearest(radians / FULL_TURN);
}

bool quaternion_normalize(double quaternion[QUATERNION_ELEMENTS])
{
	double largest = 0, sum = 0;
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		largest = magnitude(quaternion[i]) > largest ? magnitude(quaternion[i]) : largest;
	if (!(largest > 0))
		return false;
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		sum += quaternion[i] / largest * (quaternion[i] / largest);
	double length = largest * square_root(sum);
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		quaternion[i] /= length;
	return length <= DBL_MAX;
}

static bool holds_zero(const struct quantization *quantization)
{
	return quantization->lowest <= 0 && quantization->highest >= 0;
}

static uint32_t highest_code(const struct quantization *quantization)
{
	return (uint32_t)(quantization->highest - quantization->lowest) + !holds_zero(quantization);
}

/* Code 0 is zero, as every value starts. The other steps follow in order. */
static uint32_t code_of(const struct quantization *quantization, int64_t steps)
{
	bool follows_zero = steps > 0 && holds_zero(quantization);
	return steps ? (uint32_t)(steps - quantization->lowest) + !follows_zero : 0;
}

static double number_of(const struct quantization *quantization, uint32_t code)
{
	int64_t steps = (int64_t)quantization->lowest + code - 1;
	steps += steps >= 0 && holds_zero(quantization);
	return code ? (double)steps * quantization->step : 0;
}

static bool set_steps(struct quantization *quantization, double step, double lowest, double highest)
{
	if (!(step >= FLT_MIN && step <= FLT_MAX / (4.0 * QUANTIZED_STEPS_MAX) &&
	      magnitude(lowest) <= QUANTIZED_STEPS_MAX &&
	      magnitude(highest) <= QUANTIZED_STEPS_MAX && nearest(lowest) <= nearest(highest)))
		return false;
	*quantization =
		(struct quantization){step, (int32_t)nearest(lowest), (int32_t)nearest(highest), 1};
	while (highest_code(quantization) >> quantization->bits)
		quantization->bits++;
	return true;
}

bool quantization_choose(struct property *property, double precision)
{
	struct quantization *quantization = &property->quantization;
	if (property->type == TYPE_FIXED)
		return set_steps(quantization, precision, property->min / precision + INWARD_STEPS,
				 property->max / precision - INWARD_STEPS);
	/* A rotation may as well use all of its last bit. */
	bool is_angle = property->type == TYPE_ANGLE;
	for (uint32_t half = 2; half <= QUANTIZED_STEPS_MAX; half *= 2) {
		double step = is_angle ? FULL_TURN / 2 / half : QUATERNION_REACH / (half - 1);
		if (step * (is_angle ? 1 : QUATERNION_ERROR_STEPS) <= precision)
			return set_steps(quantization, step, -(double)(half - !is_angle), half - 1);
	}
	return false;
}

void quantization_write(struct writer *writer, const struct quantization *quantization)
{
	write_bytes(writer, &quantization->step, sizeof quantization->step);
	write_u32(writer, (uint32_t)quantization->lowest);
	write_u32(writer, (uint32_t)quantization->highest);
}

bool quantization_read(struct quantization *quantization, struct reader *reader)
{
	double step = 0;
	read_into(reader, &step, sizeof step);
	int32_t lowest = (int32_t)read_u32(reader), highest = (int32_t)read_u32(reader);
	return set_steps(quantization, step, lowest, highest);
}

/* Low bit first. `count` is at most 24. */
static uint32_t bits_at(const uint8_t *value, unsigned first, unsigned count)
{
	uint32_t window = 0;
	for (unsigned byte = (first + count + 7) / 8; byte-- > first / 8;)
		window = window << 8 | value[byte];
	return window >> first % 8 & ((UINT32_C(1) << count) - 1);
}

static void put_bits(uint8_t *value, unsigned first, uint32_t bits)
{
	value += first / 8;
	for (bits <<= first % 8; bits; bits >>= 8)
		*value++ |= (uint8_t)bits;
}

static unsigned first_bit(const struct property *property, unsigned index)
{
	return (property->type == TYPE_QUATERNION ? QUATERNION_INDEX_BITS : 0) +
	       index * property->quantization.bits;
}

static uint32_t code_at(const struct property *property, const uint8_t *value, unsigned index)
{
	return bits_at(value, first_bit(property, index), property->quantization.bits);
}

static bool put_number(const struct property *property, uint8_t *value, unsigned index,
		       double number)
{
	const struct quantization *quantization = &property->quantization;
	bool is_angle = property->type == TYPE_ANGLE;
	if (is_angle && !(magnitude(number) <= RADIANS_MAX))
		return false;
	double real = (is_angle ? angle_wrap(number) : number) / quantization->step;
	/* A limit may lie between two steps. */
	if (!(real > quantization->lowest - 1 && real < quantization->highest + 1 + 2 * is_angle))
		return false;
	int64_t steps = nearest(real);
	if (steps > quantization->highest)
		steps = is_angle ? quantization->lowest : quantization->highest;
	if (steps < quantization->lowest)
		steps = quantization->lowest;
	put_bits(value, first_bit(property, index), code_of(quantization, steps));
	return true;
}

/* The index counts back from w, so that zeros are no rotation. */
static bool put_quaternion(const struct property *property, const float *elements, uint8_t *value)
{
	double unit[QUATERNION_ELEMENTS] = {elements[0], elements[1], elements[2], elements[3]};
	unsigned largest = QUATERNION_ELEMENTS - 1;
	if (!quaternion_normalize(unit))
		return false;
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		largest = magnitude(unit[i]) > magnitude(unit[largest]) ? i : largest;
	put_bits(value, 0, QUATERNION_ELEMENTS - 1 - largest);
	for (unsigned i = 0; i < QUATERNION_ELEMENTS; i++)
		if (i != largest && !put_number(property, value, i - (i > largest),
						unit[largest] < 0 ? -unit[i] : unit[i]))
			return false;
	return true;
}

bool quantize(const struct property *property, const float *elements, uint8_t *value)
{
	memset(value, 0, quantized_bytes(property));
	if (property->type == TYPE_QUATERNION)
		return put_quaternion(property, elements, value);
	for (unsigned i = 0; i < property->length; i++)
		if (!put_number(property, value, i, elements[i]))
			return false;
	return true;
}

static double number_at(const struct property *property, const uint8_t *value, unsigned index)
{
	return number_of(&property->quantization, code_at(property, value, index));
}

/* The square of the element that was left out. */
static double quaternion_rest(const struct property *property, const uint8_t *value)
{
	double rest = 1;
	for (unsigned i = 0; i < QUATERNION_ELEMENTS - 1; i++)
		rest -= number_at(property, value, i) * number_at(property, value, i);
	return rest;
}

double quantized_element(const struct property *property, const uint8_t *value, unsigned index)
{
	if (property->type != TYPE_QUATERNION)
		return (float)number_at(property, value, index);
	unsigned largest = QUATERNION_ELEMENTS - 1 - bits_at(value, 0, QUATERNION_INDEX_BITS);
	if (index != largest)
		return (float)number_at(property, value, index - (index > largest));
	double rest = quaternion_rest(property, value);
	return rest > 0 ? (float)square_root(rest) : 0;
}

bool quantized_is_in_range(const struct property *property, const uint8_t *value)
{
	const struct quantization *quantization = &property->quantization;
	bool is_quaternion = property->type == TYPE_QUATERNION;
	for (unsigned i = 0; i + is_quaternion < property->length; i++) {
		uint32_t code = code_at(property, value, i);
		if (code > highest_code(quantization) || (!code && !holds_zero(quantization)))
			return false;
	}
	return !is_quaternion || quaternion_rest(property, value) > 0;
}
