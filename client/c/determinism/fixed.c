#include "client/c/include/tickrelay.h"

#include <math.h>

static tickrelay_fixed saturate(int64_t value)
{
	if (value > INT32_MAX)
		return INT32_MAX;
	return value < INT32_MIN ? INT32_MIN : (tickrelay_fixed)value;
}

/* Rounded down, one bit at a time. */
static int64_t integer_root(uint64_t square)
{
	uint64_t root = 0;
	for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1)
		if ((root | bit) * (root | bit) <= square)
			root |= bit;
	return (int64_t)root;
}

tickrelay_fixed tickrelay_fixed_from_int(int32_t whole)
{
	return saturate((int64_t)whole * TICKRELAY_FIXED_ONE);
}

tickrelay_fixed tickrelay_fixed_from_double(double value)
{
	double scaled = value * TICKRELAY_FIXED_ONE;
	if (isnan(scaled))
		return 0;
	if (scaled >= INT32_MAX)
		return INT32_MAX;
	return scaled <= INT32_MIN ? INT32_MIN : (tickrelay_fixed)scaled;
}

double tickrelay_fixed_to_double(tickrelay_fixed a)
{
	return (double)a / TICKRELAY_FIXED_ONE;
}

int32_t tickrelay_fixed_floor(tickrelay_fixed a)
{
	return a / TICKRELAY_FIXED_ONE - (a % TICKRELAY_FIXED_ONE < 0);
}

int32_t tickrelay_fixed_round(tickrelay_fixed a)
{
	int64_t half = a < 0 ? -TICKRELAY_FIXED_ONE / 2 : TICKRELAY_FIXED_ONE / 2;
	return (int32_t)((a + half) / TICKRELAY_FIXED_ONE);
}

tickrelay_fixed tickrelay_fixed_add(tickrelay_fixed a, tickrelay_fixed b)
{
	return saturate((int64_t)a + b);
}

tickrelay_fixed tickrelay_fixed_sub(tickrelay_fixed a, tickrelay_fixed b)
{
	return saturate((int64_t)a - b);
}

tickrelay_fixed tickrelay_fixed_neg(tickrelay_fixed a)
{
	return saturate(-(int64_t)a);
}

tickrelay_fixed tickrelay_fixed_abs(tickrelay_fixed a)
{
	return a < 0 ? tickrelay_fixed_neg(a) : a;
}

tickrelay_fixed tickrelay_fixed_mul(tickrelay_fixed a, tickrelay_fixed b)
{
	return saturate((int64_t)a * b / TICKRELAY_FIXED_ONE);
}

tickrelay_fixed tickrelay_fixed_div(tickrelay_fixed a, tickrelay_fixed b)
{
	if (b == 0)
		return saturate(a * (INT64_C(1) << 31));
	return saturate((int64_t)a * TICKRELAY_FIXED_ONE / b);
}

tickrelay_fixed tickrelay_fixed_sqrt(tickrelay_fixed a)
{
	return a < 0 ? 0 : (tickrelay_fixed)integer_root((uint64_t)a * TICKRELAY_FIXED_ONE);
}

tickrelay_fixed tickrelay_fixed_length(tickrelay_fixed x, tickrelay_fixed y)
{
	return saturate(integer_root((uint64_t)((int64_t)x * x) + (uint64_t)((int64_t)y * y)));
}
