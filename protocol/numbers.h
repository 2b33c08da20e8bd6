/* Small arithmetic: bounds, counters that wrap, and sets of small numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/compiler.h"

#define NEVER UINT64_MAX

static inline uint64_t min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
	return (dividend + divisor - 1) / divisor;
}

/* How far `a` is after `b`, for 16-bit counters that wrap. */
static inline int distance16(uint32_t a, uint32_t b)
{
	return (int16_t)(uint16_t)(a - b);
}

#define BIT_WORDS(bits) (((bits) + 63) / 64)

static inline bool bit_test(const uint64_t *words, uint32_t bit)
{
	return words[bit / 64] >> bit % 64 & 1;
}

static inline void bit_set(uint64_t *words, uint32_t bit)
{
	words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline void bit_clear(uint64_t *words, uint32_t bit)
{
	words[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

/* The first bit in [from, end) that has `value`, or `end`. */
static inline uint32_t bit_find(const uint64_t *words, uint32_t from, uint32_t end, bool value)
{
	for (; from < end; from = (from | 63) + 1) {
		uint64_t word = (value ? words[from / 64] : ~words[from / 64]) >> from % 64;
		if (word)
			return (uint32_t)min(from + lowest_bit(word), end);
	}
	return end;
}
