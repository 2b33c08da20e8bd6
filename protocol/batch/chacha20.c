/* ChaCha20 (RFC 8439), with one 64-byte block of any message in each lane. */
#include "protocol/batch/lanes.h"

enum {
	BLOCK_BYTES = 64,
	BLOCK_WORDS = 16,
	BLOCK_VECTORS = BLOCK_BYTES / VECTOR_BYTES,
	DOUBLE_ROUNDS = 10
};

static const uint32_t CONSTANTS[] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};

struct blocks {
	uint32_t counters[LANES_32], numbers[LANES_32];
	const uint8_t *keys[LANES_32];
	uint8_t *data[LANES_32];
	uint32_t sizes[LANES_32];
};

ALWAYS_INLINE void quarter_round(lanes32 x[BLOCK_WORDS], unsigned a, unsigned b, unsigned c,
				 unsigned d)
{
	x[a] += x[b];
	x[d] = rotate32(x[d] ^ x[a], 16);
	x[c] += x[d];
	x[b] = rotate32(x[b] ^ x[c], 12);
	x[a] += x[b];
	x[d] = rotate32(x[d] ^ x[a], 8);
	x[c] += x[d];
	x[b] = rotate32(x[b] ^ x[c], 7);
}

ALWAYS_INLINE void make_key_stream(lanes32 x[BLOCK_WORDS], const struct blocks *blocks)
{
	lanes32 start[BLOCK_WORDS];
	for (unsigned i = 0; i < 4; i++)
		start[i] = (lanes32){0} + CONSTANTS[i];
	load_words32(&start[4], blocks->keys, 0);
	load_words32(&start[8], blocks->keys, 16);
	memcpy(&start[12], blocks->counters, sizeof *start);
	memcpy(&start[13], blocks->numbers, sizeof *start);
	start[14] = start[15] = (lanes32){0};

#pragma GCC unroll 16
	for (unsigned i = 0; i < BLOCK_WORDS; i++)
		x[i] = start[i];
	for (unsigned round = 0; round < DOUBLE_ROUNDS; round++) {
		quarter_round(x, 0, 4, 8, 12);
		quarter_round(x, 1, 5, 9, 13);
		quarter_round(x, 2, 6, 10, 14);
		quarter_round(x, 3, 7, 11, 15);
		quarter_round(x, 0, 5, 10, 15);
		quarter_round(x, 1, 6, 11, 12);
		quarter_round(x, 2, 7, 8, 13);
		quarter_round(x, 3, 4, 9, 14);
	}
#pragma GCC unroll 16
	for (unsigned i = 0; i < BLOCK_WORDS; i++)
		x[i] += start[i];
}

/* Touches no byte beyond `size`. */
ALWAYS_INLINE void apply_stream(uint8_t *data, size_t size, const lanes32 stream[BLOCK_VECTORS])
{
#if VECTOR_BYTES == 64
	__mmask64 used = UINT64_MAX >> (BLOCK_BYTES - size);
	_mm512_mask_storeu_epi8(data, used, _mm512_maskz_loadu_epi8(used, data) ^ (__m512i)*stream);
#else
	const uint8_t *bytes = (const uint8_t *)stream;
	size_t done = 0;
	for (uint64_t word, mask; done + sizeof word <= size; done += sizeof word) {
		memcpy(&word, data + done, sizeof word);
		memcpy(&mask, bytes + done, sizeof mask);
		word ^= mask;
		memcpy(data + done, &word, sizeof word);
	}
	for (size_t end = done + size % sizeof(uint64_t); done < end; done++)
		data[done] ^= bytes[done];
#endif
}

/* Puts each lane's words side by side. */
ALWAYS_INLINE void separate_lanes(lanes32 streams[LANES_32][BLOCK_VECTORS], lanes32 x[BLOCK_WORDS])
{
#pragma GCC unroll 4
	for (size_t word = 0; word < BLOCK_WORDS; word += 4)
		transpose32(&x[word]);
#pragma GCC unroll 4
	for (size_t lane = 0; lane < 4; lane++) {
		lanes32 rows[] = {x[lane], x[4 + lane], x[8 + lane], x[12 + lane]};
#pragma GCC unroll 4
		for (size_t vector = 0; vector < BLOCK_VECTORS; vector++) {
			transpose_pieces(&rows[vector * PIECES]);
#pragma GCC unroll 4
			for (size_t piece = 0; piece < PIECES; piece++)
				streams[4 * piece + lane][vector] = rows[vector * PIECES + piece];
		}
	}
}

static void apply_blocks(struct blocks *blocks, unsigned count)
{
	lanes32 streams[LANES_32][BLOCK_VECTORS];
	lanes32 x[BLOCK_WORDS];
	for (unsigned lane = count; lane < LANES_32; lane++) {
		blocks->keys[lane] = blocks->keys[0];
		blocks->counters[lane] = blocks->numbers[lane] = 0;
	}
	make_key_stream(x, blocks);
	separate_lanes(streams, x);
	for (unsigned lane = 0; lane < count; lane++)
		apply_stream(blocks->data[lane], blocks->sizes[lane], streams[lane]);
}

void KERNEL(chacha20)(const struct cipher_job *jobs, unsigned count)
{
	struct blocks blocks;
	unsigned lane = 0;
	for (const struct cipher_job *job = jobs; job < jobs + count; job++)
		for (uint32_t done = 0; done < job->size; done += BLOCK_BYTES) {
			blocks.counters[lane] = done / BLOCK_BYTES;
			blocks.numbers[lane] = job->number;
			blocks.keys[lane] = job->key;
			blocks.data[lane] = job->data + done;
			blocks.sizes[lane] = (uint32_t)min(job->size - done, BLOCK_BYTES);
			if (++lane == LANES_32) {
				apply_blocks(&blocks, lane);
				lane = 0;
			}
		}
	if (lane)
		apply_blocks(&blocks, lane);
}
