/* What GCC and Clang spell one way and MSVC another. Games build the library with any of them. */
#pragma once

#include <stdint.h>

#ifdef __GNUC__

#define is_rare(condition) __builtin_expect(condition, 0)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The index of the lowest or the highest bit that is set. There must be one. */
static inline unsigned lowest_bit(uint64_t word)
{
	return (unsigned)__builtin_ctzll(word);
}

static inline unsigned highest_bit(uint64_t word)
{
	return 63 - (unsigned)__builtin_clzll(word);
}

#else

#include <intrin.h>

#define is_rare(condition) (condition)
#define PRINTF_LIKE(format_at, first_at)

static inline unsigned lowest_bit(uint64_t word)
{
	unsigned long index;
	_BitScanForward64(&index, word);
	return index;
}

static inline unsigned highest_bit(uint64_t word)
{
	unsigned long index;
	_BitScanReverse64(&index, word);
	return index;
}

#endif
