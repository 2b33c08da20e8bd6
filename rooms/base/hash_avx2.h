/* What the AVX2 hashes share. Only files that are built with -mavx2 may use the vector helpers. */
#pragma once

#include "rooms/base/hash_batch.h"

enum { LANES = 4, TAGS_AT_ONCE = 2 * LANES };

/* `count` is from 1 to TAGS_AT_ONCE, and from 1 to LANES. */
void siphash_avx2(const struct tag_job *jobs, uint64_t *tags, unsigned count);
void blake2b_avx2(const struct digest_job *jobs, unsigned count);

#ifdef __AVX2__
#include <immintrin.h>

typedef uint64_t lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE lanes lanes_all(uint64_t value)
{
	return (lanes){value, value, value, value};
}

/* A rotation by whole bytes is one shuffle; any other takes three operations. */
ALWAYS_INLINE lanes lanes_rotate_left(lanes value, unsigned bits)
{
	if (bits == 32)
		return (lanes)_mm256_shuffle_epi32((__m256i)value, _MM_SHUFFLE(2, 3, 0, 1));
	if (bits % 8)
		return value << bits | value >> (64 - bits);
	uint64_t in_order = UINT64_C(0x0706050403020100), upper_half = UINT64_C(0x0808080808080808);
	uint64_t order = in_order << bits | in_order >> (64 - bits);
	lanes shuffle = {order, order + upper_half, order, order + upper_half};
	return (lanes)_mm256_shuffle_epi8((__m256i)value, (__m256i)shuffle);
}

ALWAYS_INLINE lanes lanes_select(lanes mask, lanes if_set, lanes if_clear)
{
	return (lanes)_mm256_blendv_epi8((__m256i)if_clear, (__m256i)if_set, (__m256i)mask);
}

/* Two consecutive words from each of four places: `words[0]` gets the first of each. */
ALWAYS_INLINE void lanes_load_two(lanes words[2], const uint8_t *const from[LANES], size_t offset)
{
	__m256i even = _mm256_loadu2_m128i((const void *)(from[2] + offset),
					   (const void *)(from[0] + offset));
	__m256i odd = _mm256_loadu2_m128i((const void *)(from[3] + offset),
					  (const void *)(from[1] + offset));
	words[0] = (lanes)_mm256_unpacklo_epi64(even, odd);
	words[1] = (lanes)_mm256_unpackhi_epi64(even, odd);
}
#endif
