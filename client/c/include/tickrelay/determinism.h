/* Determinism helpers, whose results are the same in C, C# and TypeScript on every machine. */
#ifndef TICKRELAY_DETERMINISM_H
#define TICKRELAY_DETERMINISM_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts 65,536ths. Results round toward zero, and stop at INT32_MIN and INT32_MAX. */
typedef int32_t tickrelay_fixed;
#define TICKRELAY_FIXED_ONE 0x10000

TICKRELAY_API tickrelay_fixed tickrelay_fixed_from_int(int32_t whole);
/* For constants, and for inputs before they are sent. NaN gives 0. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_from_double(double value);
TICKRELAY_API double tickrelay_fixed_to_double(tickrelay_fixed a);
/* The integer at or below `a`; the nearest one, where a half goes away from zero. */
TICKRELAY_API int32_t tickrelay_fixed_floor(tickrelay_fixed a);
TICKRELAY_API int32_t tickrelay_fixed_round(tickrelay_fixed a);

TICKRELAY_API tickrelay_fixed tickrelay_fixed_add(tickrelay_fixed a, tickrelay_fixed b);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_sub(tickrelay_fixed a, tickrelay_fixed b);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_neg(tickrelay_fixed a);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_abs(tickrelay_fixed a);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_mul(tickrelay_fixed a, tickrelay_fixed b);
/* Division by zero gives INT32_MIN, 0 or INT32_MAX, by the sign of `a`. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_div(tickrelay_fixed a, tickrelay_fixed b);
/* 0 for a negative number. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_sqrt(tickrelay_fixed a);
/* Of a vector, whose squares may be far beyond the range. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_length(tickrelay_fixed x, tickrelay_fixed y);

/* TICKRELAY_FIXED_ONE is a full turn. atan2 gives up to half a turn either way; 0 for (0, 0). */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_sin(tickrelay_fixed turns);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_cos(tickrelay_fixed turns);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_atan2(tickrelay_fixed y, tickrelay_fixed x);

/* xoshiro128**. Every player can predict it. */
typedef struct tickrelay_random {
	uint32_t a, b, c, d;
} tickrelay_random;

/* `seed` is the START entry's, or one that was saved for a snapshot. */
TICKRELAY_API void tickrelay_random_seed(tickrelay_random *random,
					 const uint8_t seed[TICKRELAY_SEED_BYTES]);
TICKRELAY_API void tickrelay_random_save(const tickrelay_random *random,
					 uint8_t seed[TICKRELAY_SEED_BYTES]);
TICKRELAY_API uint32_t tickrelay_random_next(tickrelay_random *random);
/* From 0 to `bound` - 1, each as likely; 0 if `bound` is 0. */
TICKRELAY_API uint32_t tickrelay_random_below(tickrelay_random *random, uint32_t bound);
/* An integer or a tickrelay_fixed, with both ends included; `min` if `max` is below it. */
TICKRELAY_API int32_t tickrelay_random_between(tickrelay_random *random, int32_t min, int32_t max);

/* FNV-1a, for tickrelay_report_hash(). Each call takes the hash so far and gives the next. */
#define TICKRELAY_HASH_START UINT64_C(0xcbf29ce484222325)
TICKRELAY_API uint64_t tickrelay_hash_bytes(uint64_t hash, const void *data, size_t size);
/* Four bytes, the lowest first. */
TICKRELAY_API uint64_t tickrelay_hash_int32(uint64_t hash, int32_t value);

#ifdef __cplusplus
}
#endif

#endif
