/* SipHash-2-4 of eight messages in two vectors, so that one's latency hides behind the other. */
#include "protocol/numbers.h"
#include "rooms/base/hash_avx2.h"

enum { HALVES = TAGS_AT_ONCE / LANES };

struct state {
	lanes v0, v1, v2, v3;
};

struct messages {
	const uint8_t *keys[TAGS_AT_ONCE], *data[TAGS_AT_ONCE];
	uint64_t whole_words[TAGS_AT_ONCE];
	uint64_t last_word[TAGS_AT_ONCE]; /* the bytes left over, and the length */
};

ALWAYS_INLINE void round_of(struct state *s)
{
	s->v0 += s->v1;
	s->v2 += s->v3;
	s->v1 = lanes_rotate_left(s->v1, 13) ^ s->v0;
	s->v3 = lanes_rotate_left(s->v3, 16) ^ s->v2;
	s->v0 = lanes_rotate_left(s->v0, 32);
	s->v2 += s->v1;
	s->v0 += s->v3;
	s->v1 = lanes_rotate_left(s->v1, 17) ^ s->v2;
	s->v3 = lanes_rotate_left(s->v3, 21) ^ s->v0;
	s->v2 = lanes_rotate_left(s->v2, 32);
}

ALWAYS_INLINE void rounds(struct state states[HALVES], unsigned count)
{
#pragma GCC unroll 4
	for (unsigned i = 0; i < count; i++) {
		round_of(&states[0]);
		round_of(&states[1]);
	}
}

ALWAYS_INLINE void absorb(struct state states[HALVES], lanes low, lanes high)
{
	states[0].v3 ^= low;
	states[1].v3 ^= high;
	rounds(states, 2);
	states[0].v0 ^= low;
	states[1].v0 ^= high;
}

ALWAYS_INLINE struct state start(const uint8_t *const keys[LANES])
{
	lanes key[2];
	lanes_load_two(key, keys, 0);
	return (struct state){
		key[0] ^ UINT64_C(0x736f6d6570736575), key[1] ^ UINT64_C(0x646f72616e646f6d),
		key[0] ^ UINT64_C(0x6c7967656e657261), key[1] ^ UINT64_C(0x7465646279746573)};
}

ALWAYS_INLINE uint64_t load_word(const uint8_t *from)
{
	uint64_t word;
	memcpy(&word, from, sizeof word);
	return word;
}

ALWAYS_INLINE lanes gather(const uint8_t *const data[LANES], size_t word)
{
	return (lanes){load_word(data[0] + 8 * word), load_word(data[1] + 8 * word),
		       load_word(data[2] + 8 * word), load_word(data[3] + 8 * word)};
}

ALWAYS_INLINE lanes lanes_of(const uint64_t values[LANES])
{
	return (lanes){values[0], values[1], values[2], values[3]};
}

/* Word `index` of four messages of any lengths. One that has ended gives nonsense. */
ALWAYS_INLINE lanes tail_word(const struct messages *messages, unsigned first, size_t index)
{
	lanes word;
	for (unsigned lane = 0, i = first; lane < LANES; lane++, i++)
		word[lane] = index < messages->whole_words[i]
				     ? load_word(messages->data[i] + 8 * index)
				     : messages->last_word[i];
	return word;
}

ALWAYS_INLINE void absorb_tail(struct state states[HALVES], const struct messages *messages,
			       size_t index)
{
	struct state before[HALVES] = {states[0], states[1]};
	absorb(states, tail_word(messages, 0, index), tail_word(messages, LANES, index));
	for (size_t half = 0; half < HALVES; half++) {
		lanes ended =
			(lanes)(lanes_of(&messages->whole_words[half * LANES]) < lanes_all(index));
		states[half].v0 = lanes_select(ended, before[half].v0, states[half].v0);
		states[half].v1 = lanes_select(ended, before[half].v1, states[half].v1);
		states[half].v2 = lanes_select(ended, before[half].v2, states[half].v2);
		states[half].v3 = lanes_select(ended, before[half].v3, states[half].v3);
	}
}

void siphash_avx2(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	struct messages messages;
	uint64_t shortest = UINT64_MAX, longest = 0;
	for (unsigned i = 0; i < TAGS_AT_ONCE; i++) {
		const struct tag_job *job = &jobs[i < count ? i : 0];
		size_t size = job->data.size;
		messages.keys[i] = job->key;
		messages.data[i] = job->data.data;
		messages.whole_words[i] = size / 8;
		messages.last_word[i] =
			load_word(job->data.data + size - 8) >> 8 >> (56 - 8 * (size % 8)) |
			size << 56;
		shortest = min(shortest, size / 8);
		longest = max(longest, size / 8);
	}

	struct state states[HALVES] = {start(messages.keys), start(messages.keys + LANES)};
	for (size_t index = 0; index < shortest; index++)
		absorb(states, gather(messages.data, index), gather(messages.data + LANES, index));
	if (shortest == longest)
		absorb(states, lanes_of(messages.last_word), lanes_of(messages.last_word + LANES));
	else
		for (size_t index = shortest; index <= longest; index++)
			absorb_tail(states, &messages, index);
	states[0].v2 ^= 0xff;
	states[1].v2 ^= 0xff;
	rounds(states, 4);

	lanes results[HALVES];
	for (unsigned half = 0; half < HALVES; half++)
		results[half] =
			states[half].v0 ^ states[half].v1 ^ states[half].v2 ^ states[half].v3;
	if (count == TAGS_AT_ONCE)
		memcpy(tags, results, sizeof results);
	else
		memcpy(tags, results, count * sizeof *tags);
}
