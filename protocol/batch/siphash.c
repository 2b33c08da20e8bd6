/* SipHash-2-4 of messages in two vectors, so that one's latency hides behind the other. */
#include "protocol/batch/lanes.h"

enum { HALVES = 2, AT_ONCE = HALVES * LANES_64, PAIR_BYTES = 16 };

struct state {
	lanes64 v0, v1, v2, v3;
};

/* They are read a pair of words at a time. */
struct lane_inputs {
	const uint8_t *keys[AT_ONCE], *data[AT_ONCE];
	uint64_t sizes[AT_ONCE];
	uint64_t last_pairs[AT_ONCE][2]; /* the bytes that fill no pair, and the length */
	uint64_t shortest, longest;
};

ALWAYS_INLINE void round_of(struct state *s)
{
	s->v0 += s->v1;
	s->v2 += s->v3;
	s->v1 = rotate64(s->v1, 13) ^ s->v0;
	s->v3 = rotate64(s->v3, 16) ^ s->v2;
	s->v0 = rotate64(s->v0, 32);
	s->v2 += s->v1;
	s->v0 += s->v3;
	s->v1 = rotate64(s->v1, 17) ^ s->v2;
	s->v3 = rotate64(s->v3, 21) ^ s->v0;
	s->v2 = rotate64(s->v2, 32);
}

ALWAYS_INLINE void rounds(struct state states[HALVES], unsigned count)
{
#pragma GCC unroll 4
	for (unsigned i = 0; i < count; i++) {
		round_of(&states[0]);
		round_of(&states[1]);
	}
}

ALWAYS_INLINE void absorb(struct state states[HALVES], lanes64 low, lanes64 high)
{
	states[0].v3 ^= low;
	states[1].v3 ^= high;
	rounds(states, 2);
	states[0].v0 ^= low;
	states[1].v0 ^= high;
}

ALWAYS_INLINE void undo_if_ended(struct state *state, const struct state *before,
				 const uint64_t sizes[LANES_64], size_t offset)
{
	lanes64 ended;
	memcpy(&ended, sizes, sizeof ended);
	ended = less64(ended, all64(offset));
	state->v0 = select64(ended, before->v0, state->v0);
	state->v1 = select64(ended, before->v1, state->v1);
	state->v2 = select64(ended, before->v2, state->v2);
	state->v3 = select64(ended, before->v3, state->v3);
}

/* For the word at `offset`, which some messages may not have. */
ALWAYS_INLINE void absorb_unless_ended(struct state states[HALVES], lanes64 low, lanes64 high,
				       const struct lane_inputs *messages, size_t offset)
{
	struct state before[HALVES] = {states[0], states[1]};
	absorb(states, low, high);
	undo_if_ended(&states[0], &before[0], messages->sizes, offset);
	undo_if_ended(&states[1], &before[1], messages->sizes + LANES_64, offset);
}

ALWAYS_INLINE struct state start(const uint8_t *const keys[LANES_64])
{
	lanes64 key[2];
	load_words64(key, keys, 0);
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

/* Spare lanes repeat the first job. */
ALWAYS_INLINE void prepare(struct lane_inputs *messages, const struct tag_job *jobs, unsigned count)
{
	messages->shortest = UINT64_MAX;
	messages->longest = 0;
	for (unsigned i = 0; i < AT_ONCE; i++) {
		const struct tag_job *job = &jobs[i < count ? i : 0];
		const uint8_t *data = job->data.data;
		size_t size = job->data.size;
		messages->keys[i] = job->key;
		messages->data[i] = data;
		messages->sizes[i] = size;
		messages->last_pairs[i][0] = messages->last_pairs[i][1] =
			load_word(data + size / 8 * 8 - 8);
		messages->last_pairs[i][size / 8 % 2] =
			load_word(data + size - 8) >> 8 >> (56 - 8 * (size % 8)) | size << 56;
		messages->shortest = min(messages->shortest, size);
		messages->longest = max(messages->longest, size);
	}
}

static void hash_messages(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	struct lane_inputs messages;
	prepare(&messages, jobs, count);
	struct state states[HALVES] = {start(messages.keys), start(messages.keys + LANES_64)};
	lanes64 low[2], high[2];
	size_t offset = 0;

	for (; offset + PAIR_BYTES <= messages.shortest; offset += PAIR_BYTES) {
		load_words64(low, messages.data, offset);
		load_words64(high, messages.data + LANES_64, offset);
		absorb(states, low[0], high[0]);
		absorb(states, low[1], high[1]);
	}
	for (; offset <= messages.longest; offset += PAIR_BYTES) {
		const uint8_t *pairs[AT_ONCE];
		for (unsigned i = 0; i < AT_ONCE; i++) {
			const uint8_t *choices[] = {(const uint8_t *)messages.last_pairs[i],
						    messages.data[i] + offset};
			pairs[i] = choices[offset + PAIR_BYTES <= messages.sizes[i]];
		}
		load_words64(low, pairs, 0);
		load_words64(high, pairs + LANES_64, 0);
		absorb_unless_ended(states, low[0], high[0], &messages, offset);
		if (offset + 8 <= messages.longest)
			absorb_unless_ended(states, low[1], high[1], &messages, offset + 8);
	}
	states[0].v2 ^= 0xff;
	states[1].v2 ^= 0xff;
	rounds(states, 4);

	lanes64 results[HALVES];
	for (unsigned half = 0; half < HALVES; half++)
		results[half] =
			states[half].v0 ^ states[half].v1 ^ states[half].v2 ^ states[half].v3;
	if (count == AT_ONCE)
		memcpy(tags, results, sizeof results);
	else
		memcpy(tags, results, count * sizeof *tags);
}

void KERNEL(siphash)(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	for (unsigned done = 0; done < count; done += AT_ONCE)
		hash_messages(jobs + done, tags + done, (unsigned)min(count - done, AT_ONCE));
}
