/* Sine, cosine and atan2 in turns, from the polynomials of docs/reference/determinism.md. */
#include "client/c/include/tickrelay.h"

#include <stdlib.h>

enum { HALF_TURN = 0x8000, QUARTER_TURN = 0x4000, SINE_BITS = 14, SLOPE_BITS = 20 };

static const int32_t sine_terms[] = {3864, 172272, 5026995, 85569306, 693598668, 1686629713, 0};
static const int32_t arctangent_terms[] = {3560538, 14548491, 30784533, 56445317, 170868419, 0};

/* An odd polynomial of x / 2^bits, whose terms alternate in sign and end at a 0. */
static tickrelay_fixed polynomial(const int32_t *terms, int64_t x, int bits)
{
	int64_t sum = 0;
	for (; *terms; terms++)
		sum = *terms - (((sum * x >> bits) * x) >> bits);
	return (tickrelay_fixed)(((sum * x >> (bits + 13)) + 1) >> 1);
}

static tickrelay_fixed sine(uint32_t angle)
{
	int32_t folded = (int32_t)(angle % HALF_TURN);
	if (folded > QUARTER_TURN)
		folded = HALF_TURN - folded;
	tickrelay_fixed size = polynomial(sine_terms, folded, SINE_BITS);
	return angle & HALF_TURN ? -size : size;
}

static tickrelay_fixed arctangent(int64_t opposite, int64_t adjacent)
{
	if (opposite == 0)
		return 0;
	return polynomial(arctangent_terms, (opposite << SLOPE_BITS) / adjacent, SLOPE_BITS);
}

tickrelay_fixed tickrelay_fixed_sin(tickrelay_fixed turns)
{
	return sine((uint32_t)turns);
}

tickrelay_fixed tickrelay_fixed_cos(tickrelay_fixed turns)
{
	return sine((uint32_t)turns + QUARTER_TURN);
}

tickrelay_fixed tickrelay_fixed_atan2(tickrelay_fixed y, tickrelay_fixed x)
{
	int64_t rise = llabs(y), run = llabs(x);
	tickrelay_fixed angle =
		rise <= run ? arctangent(rise, run) : QUARTER_TURN - arctangent(run, rise);
	if (x < 0)
		angle = HALF_TURN - angle;
	return y < 0 ? -angle : angle;
}
