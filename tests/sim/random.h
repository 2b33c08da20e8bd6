/* SplitMix64: all of a simulation's chance comes from its seed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

static inline uint64_t random_next(uint64_t *state)
{
	return mix(*state += UINT64_C(0x9e3779b97f4a7c15));
}

/* Both ends included. */
static inline uint64_t random_between(uint64_t *state, uint64_t low, uint64_t high)
{
	return low + random_next(state) % (high - low + 1);
}

static inline bool random_chance(uint64_t *state, double probability)
{
	return (double)(random_next(state) >> 11) * 0x1p-53 < probability;
}
