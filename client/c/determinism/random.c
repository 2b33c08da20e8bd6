/* Blackman and Vigna's xoshiro128**, version 1.1. */
#include "client/c/include/tickrelay.h"
#include "protocol/cursor.h"

static uint32_t rotate(uint32_t word, int bits)
{
	return word << bits | word >> (32 - bits);
}

void tickrelay_random_seed(tickrelay_random *random, const uint8_t seed[TICKRELAY_SEED_BYTES])
{
	struct reader reader = reader_of(seed, TICKRELAY_SEED_BYTES);
	random->a = read_u32(&reader);
	random->b = read_u32(&reader);
	random->c = read_u32(&reader);
	random->d = read_u32(&reader);
	/* A state of zeros would stay so. */
	if ((random->a | random->b | random->c | random->d) == 0)
		random->a = random->b = random->c = random->d = 0x9e3779b9;
}

void tickrelay_random_save(const tickrelay_random *random, uint8_t seed[TICKRELAY_SEED_BYTES])
{
	struct writer writer = writer_of(seed, TICKRELAY_SEED_BYTES);
	write_u32(&writer, random->a);
	write_u32(&writer, random->b);
	write_u32(&writer, random->c);
	write_u32(&writer, random->d);
}

uint32_t tickrelay_random_next(tickrelay_random *random)
{
	tickrelay_random old = *random;
	random->a = old.a ^ old.b ^ old.d;
	random->b = old.a ^ old.b ^ old.c;
	random->c = old.a ^ old.b << 9 ^ old.c;
	random->d = rotate(old.b ^ old.d, 11);
	return rotate(old.b * 5, 7) * 9;
}

/* Draws that would favour the lowest results are thrown away. `count` is 1 to 2^32. */
static uint32_t pick(tickrelay_random *random, int64_t count)
{
	int64_t unfair = (INT64_C(1) << 32) % count;
	uint32_t draw = tickrelay_random_next(random);
	while (draw < unfair)
		draw = tickrelay_random_next(random);
	return (uint32_t)(draw % count);
}

uint32_t tickrelay_random_below(tickrelay_random *random, uint32_t bound)
{
	return bound ? pick(random, bound) : 0;
}

int32_t tickrelay_random_between(tickrelay_random *random, int32_t min, int32_t max)
{
	return max < min ? min : (int32_t)((int64_t)min + pick(random, (int64_t)max - min + 1));
}
