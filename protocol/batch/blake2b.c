/* Unkeyed BLAKE2b-128 (RFC 7693). */
#include "protocol/batch/lanes.h"

enum { BLOCK_BYTES = 128, BLOCK_WORDS = 16, STATE_WORDS = 8, ROUNDS = 12 };

/* Digest length, no key, fan-out 1, depth 1. */
enum { PARAMETERS = 0x01010000 | DIGEST_BYTES };

static const uint64_t IV[STATE_WORDS] = {
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

static const uint8_t SCHEDULE[10][BLOCK_WORDS] = {
	{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
	{14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
	{11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
	{7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
	{9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
	{2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
	{12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
	{13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
	{6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
	{10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

ALWAYS_INLINE void mix(lanes64 v[BLOCK_WORDS], unsigned a, unsigned b, unsigned c, unsigned d,
		       lanes64 first, lanes64 second)
{
	v[a] += v[b] + first;
	v[d] = rotate64(v[d] ^ v[a], 64 - 32);
	v[c] += v[d];
	v[b] = rotate64(v[b] ^ v[c], 64 - 24);
	v[a] += v[b] + second;
	v[d] = rotate64(v[d] ^ v[a], 64 - 16);
	v[c] += v[d];
	v[b] = rotate64(v[b] ^ v[c], 64 - 63);
}

/* Only the `active` lanes change. Inline, since a call would pass its vectors through memory. */
ALWAYS_INLINE void compress(lanes64 state[STATE_WORDS], const lanes64 block[BLOCK_WORDS],
			    lanes64 bytes_so_far, lanes64 last, lanes64 active)
{
	lanes64 v[BLOCK_WORDS];
	for (unsigned i = 0; i < STATE_WORDS; i++) {
		v[i] = state[i];
		v[STATE_WORDS + i] = all64(IV[i]);
	}
	v[12] ^= bytes_so_far;
	v[14] ^= last;
#pragma GCC unroll 12
	for (unsigned round = 0; round < ROUNDS; round++) {
		const uint8_t *order = SCHEDULE[round % 10];
		mix(v, 0, 4, 8, 12, block[order[0]], block[order[1]]);
		mix(v, 1, 5, 9, 13, block[order[2]], block[order[3]]);
		mix(v, 2, 6, 10, 14, block[order[4]], block[order[5]]);
		mix(v, 3, 7, 11, 15, block[order[6]], block[order[7]]);
		mix(v, 0, 5, 10, 15, block[order[8]], block[order[9]]);
		mix(v, 1, 6, 11, 12, block[order[10]], block[order[11]]);
		mix(v, 2, 7, 8, 13, block[order[12]], block[order[13]]);
		mix(v, 3, 4, 9, 14, block[order[14]], block[order[15]]);
	}
	for (unsigned i = 0; i < STATE_WORDS; i++)
		state[i] ^= (v[i] ^ v[STATE_WORDS + i]) & active;
}

/* Each message is followed by zeros to the end of a block. A lane of size 0 is unused. */
ALWAYS_INLINE void hash_padded(lanes64 state[STATE_WORDS], uint8_t *const messages[LANES_64],
			       lanes64 sizes, size_t longest)
{
	const uint8_t *from[LANES_64];
	lanes64 block[BLOCK_WORDS];
	for (unsigned i = 0; i < STATE_WORDS; i++)
		state[i] = all64(IV[i] ^ (i ? 0 : PARAMETERS));
	for (size_t offset = 0; offset < longest; offset += BLOCK_BYTES) {
		for (unsigned i = 0; i < LANES_64; i++)
			from[i] = offset < sizes[i] ? messages[i] + offset : messages[0];
		for (size_t word = 0; word < BLOCK_WORDS; word += 2)
			load_words64(&block[word], from, 8 * word);
		lanes64 end = all64(offset + BLOCK_BYTES), last = ~less64(end, sizes);
		compress(state, block, select64(last, sizes, end), last,
			 less64(all64(offset), sizes));
	}
}

static void chain_records(const struct digest_job *jobs, unsigned count)
{
	_Alignas(64) uint8_t copies[LANES_64][DIGEST_BYTES + RECORD_BYTES_MAX + BLOCK_BYTES];
	uint8_t *messages[LANES_64] = {copies[0]};
	lanes64 state[STATE_WORDS], sizes = {0};
	size_t longest = 0;
	for (unsigned i = 0; i < count; i++) {
		size_t size = sizes[i] = DIGEST_BYTES + jobs[i].record.size;
		messages[i] = copies[i];
		memset(copies[i] + (size - 1) / BLOCK_BYTES * BLOCK_BYTES, 0, BLOCK_BYTES);
		memcpy(copies[i], jobs[i].previous, DIGEST_BYTES);
		memcpy(copies[i] + DIGEST_BYTES, jobs[i].record.data, jobs[i].record.size);
		longest = max(longest, size);
	}
	hash_padded(state, messages, sizes, longest);
	for (unsigned i = 0; i < count; i++)
		memcpy(jobs[i].next, (uint64_t[]){state[0][i], state[1][i]}, DIGEST_BYTES);
}

void KERNEL(blake2b)(const struct digest_job *jobs, unsigned count)
{
	for (unsigned done = 0; done < count; done += LANES_64)
		chain_records(jobs + done, (unsigned)min(count - done, LANES_64));
}

static void append_checksums(const struct checksum_job *jobs, unsigned count)
{
	uint8_t *messages[LANES_64] = {jobs->data};
	lanes64 state[STATE_WORDS], sizes = {0};
	size_t longest = 0;
	for (unsigned i = 0; i < count; i++) {
		messages[i] = jobs[i].data;
		sizes[i] = jobs[i].size;
		memset(jobs[i].data + jobs[i].size, 0, -jobs[i].size % BLOCK_BYTES);
		longest = max(longest, jobs[i].size);
	}
	hash_padded(state, messages, sizes, longest);
	for (unsigned i = 0; i < count; i++)
		memcpy(jobs[i].data + jobs[i].size, (uint64_t[]){state[0][i], state[1][i]},
		       DIGEST_BYTES);
}

void KERNEL(blake2b_in_place)(const struct checksum_job *jobs, unsigned count)
{
	for (unsigned done = 0; done < count; done += LANES_64)
		append_checksums(jobs + done, (unsigned)min(count - done, LANES_64));
}
