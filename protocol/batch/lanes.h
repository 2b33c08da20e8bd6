/*
 * Vectors as wide as the compiler's flags allow, so that each algorithm is written once. A vector
 * is made of 16-byte pieces, since every instruction set shuffles cheaply only within those.
 */
#pragma once

#include "protocol/batch/kernels.h"
#include "protocol/numbers.h"

#if defined(__AVX512BW__) && WIDEST_BYTES >= 64
#include <immintrin.h>
#define VECTOR_BYTES 64
#define KERNEL(name) name##_avx512
#define EACH_PIECE(X, ...) \
	X(0, __VA_ARGS__), X(1, __VA_ARGS__), X(2, __VA_ARGS__), X(3, __VA_ARGS__)
#elif defined(__AVX2__) && WIDEST_BYTES >= 32
#include <immintrin.h>
#define VECTOR_BYTES 32
#define KERNEL(name) name##_avx2
#define EACH_PIECE(X, ...) X(0, __VA_ARGS__), X(1, __VA_ARGS__)
#else
#define VECTOR_BYTES 16
#define KERNEL(name) name##_baseline
#define EACH_PIECE(X, ...) X(0, __VA_ARGS__)
#endif

enum {
	PIECES = VECTOR_BYTES / 16,
	LANES_64 = VECTOR_BYTES / 8,
	LANES_32 = VECTOR_BYTES / 4,
};

typedef uint64_t lanes64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t signed_lanes64 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t lanes32 __attribute__((vector_size(VECTOR_BYTES)));

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* In each piece, the first or the second halves of `a` and `b`, with their lanes alternating. */
#define ZIP_64(piece, half) 2 * (piece) + (half), LANES_64 + 2 * (piece) + (half)
#define ZIP_32(piece, half) \
	4 * (piece) + 2 * (half), LANES_32 + 4 * (piece) + 2 * (half), \
		4 * (piece) + 2 * (half) + 1, LANES_32 + 4 * (piece) + 2 * (half) + 1
#define zip64(a, b, half) \
	__builtin_shufflevector((lanes64)(a), (lanes64)(b), EACH_PIECE(ZIP_64, half))
#define zip32(a, b, half) __builtin_shufflevector(a, b, EACH_PIECE(ZIP_32, half))

#define SWAP_HALVES(piece, _) 4 * (piece) + 1, 4 * (piece), 4 * (piece) + 3, 4 * (piece) + 2

ALWAYS_INLINE lanes64 all64(uint64_t value)
{
	return (lanes64){0} + value;
}

/* All ones where a < b. Neither has its top bit set. */
ALWAYS_INLINE lanes64 less64(lanes64 a, lanes64 b)
{
	return (lanes64)((signed_lanes64)a < (signed_lanes64)b);
}

ALWAYS_INLINE lanes64 select64(lanes64 mask, lanes64 if_set, lanes64 if_clear)
{
	return (if_set & mask) | (if_clear & ~mask);
}

#if VECTOR_BYTES == 32
/* AVX2 has no rotation, but one by whole bytes is a shuffle. `order` is for the first 8 bytes. */
ALWAYS_INLINE __m256i shuffle_bytes(__m256i value, uint64_t order)
{
	uint64_t upper = order + UINT64_C(0x0808080808080808);
	return _mm256_shuffle_epi8(value, (__m256i)(lanes64){order, upper, order, upper});
}
#endif

ALWAYS_INLINE lanes64 rotate64(lanes64 value, unsigned bits)
{
	if (bits == 32)
		return (lanes64)__builtin_shufflevector((lanes32)value, (lanes32)value,
							EACH_PIECE(SWAP_HALVES, 0));
#if VECTOR_BYTES == 32
	uint64_t in_order = UINT64_C(0x0706050403020100);
	if (bits % 8 == 0)
		return (lanes64)shuffle_bytes((__m256i)value,
					      in_order << bits | in_order >> (64 - bits));
#endif
	return value << bits | value >> (64 - bits);
}

ALWAYS_INLINE lanes32 rotate32(lanes32 value, unsigned bits)
{
#if VECTOR_BYTES == 32
	uint32_t in_order = 0x03020100, order = in_order << bits | in_order >> (32 - bits);
	if (bits % 8 == 0)
		return (lanes32)shuffle_bytes((__m256i)value,
					      (uint64_t)(order + 0x04040404) << 32 | order);
#endif
	return value << bits | value >> (32 - bits);
}

/* One piece from every `stride`th place, each at `offset`. */
ALWAYS_INLINE lanes64 load_pieces(const uint8_t *const *from, size_t stride, size_t offset)
{
#if VECTOR_BYTES == 64
	__m512i pieces = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(from[0] + offset)));
	pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from[stride] + offset)),
				    1);
	pieces = _mm512_inserti32x4(pieces,
				    _mm_loadu_si128((const void *)(from[2 * stride] + offset)), 2);
	return (lanes64)_mm512_inserti32x4(
		pieces, _mm_loadu_si128((const void *)(from[3 * stride] + offset)), 3);
#elif VECTOR_BYTES == 32
	return (lanes64)_mm256_loadu2_m128i((const void *)(from[stride] + offset),
					    (const void *)(from[0] + offset));
#else
	lanes64 piece;
	(void)stride;
	memcpy(&piece, from[0] + offset, sizeof piece);
	return piece;
#endif
}

/* 16 bytes from each lane's place: `words[0]` gets the first word of each. */
ALWAYS_INLINE void load_words64(lanes64 words[2], const uint8_t *const from[LANES_64],
				size_t offset)
{
	lanes64 even = load_pieces(from, 2, offset), odd = load_pieces(from + 1, 2, offset);
	words[0] = zip64(even, odd, 0);
	words[1] = zip64(even, odd, 1);
}

/* Within each piece, rows become columns. */
ALWAYS_INLINE void transpose32(lanes32 rows[4])
{
	lanes32 low[] = {zip32(rows[0], rows[1], 0), zip32(rows[2], rows[3], 0)};
	lanes32 high[] = {zip32(rows[0], rows[1], 1), zip32(rows[2], rows[3], 1)};
	rows[0] = (lanes32)zip64(low[0], low[1], 0);
	rows[1] = (lanes32)zip64(low[0], low[1], 1);
	rows[2] = (lanes32)zip64(high[0], high[1], 0);
	rows[3] = (lanes32)zip64(high[0], high[1], 1);
}

/* The same with whole pieces. */
ALWAYS_INLINE void transpose_pieces(lanes32 rows[PIECES])
{
#if VECTOR_BYTES == 64
	__m512i *r = (__m512i *)rows;
	__m512i low[] = {_mm512_shuffle_i32x4(r[0], r[1], 0x44),
			 _mm512_shuffle_i32x4(r[2], r[3], 0x44)};
	__m512i high[] = {_mm512_shuffle_i32x4(r[0], r[1], 0xee),
			  _mm512_shuffle_i32x4(r[2], r[3], 0xee)};
	r[0] = _mm512_shuffle_i32x4(low[0], low[1], 0x88);
	r[1] = _mm512_shuffle_i32x4(low[0], low[1], 0xdd);
	r[2] = _mm512_shuffle_i32x4(high[0], high[1], 0x88);
	r[3] = _mm512_shuffle_i32x4(high[0], high[1], 0xdd);
#elif VECTOR_BYTES == 32
	__m256i first = (__m256i)rows[0], second = (__m256i)rows[1];
	rows[0] = (lanes32)_mm256_permute2x128_si256(first, second, 0x20);
	rows[1] = (lanes32)_mm256_permute2x128_si256(first, second, 0x31);
#else
	(void)rows;
#endif
}

ALWAYS_INLINE void load_words32(lanes32 words[4], const uint8_t *const from[LANES_32],
				size_t offset)
{
	for (unsigned i = 0; i < 4; i++)
		words[i] = (lanes32)load_pieces(from + i, 4, offset);
	transpose32(words);
}
