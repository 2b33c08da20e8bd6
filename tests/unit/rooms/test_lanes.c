/* The batched hashes and cipher against libsodium, for any mix of lengths and any size of batch. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sodium.h>
#include <stdlib.h>

#include "protocol/batch/crypto_batch.h"
#include "tests/sim/random.h"

enum { BATCHES = 1200, BATCH_MAX = 35 };

/* Exactly `size` bytes on the heap, so that ASan sees any read beyond them. */
static uint8_t *random_bytes(uint64_t *random, size_t size)
{
	uint8_t *bytes = malloc(size ?: 1);
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)random_next(random);
	return bytes;
}

/* Batches take turns: all of one length, lengths that are close, and any lengths. */
static struct bytes random_message(uint64_t *random, unsigned batch, size_t min, size_t max)
{
	size_t size = min + batch / 3 % 300;
	if (batch % 3 == 1)
		size += random_between(random, 0, 17);
	else if (batch % 3 == 2)
		size = random_between(random, min, max);
	return (struct bytes){random_bytes(random, size), size};
}

static void tags_are_siphash(void **state)
{
	(void)state;
	uint64_t random = 1;
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		unsigned count = (unsigned)random_between(&random, 0, BATCH_MAX);
		struct tag_job jobs[BATCH_MAX] = {0};
		uint64_t tags[BATCH_MAX + 1] = {0}, expected;
		for (unsigned i = 0; i < count; i++)
			jobs[i] = (struct tag_job){
				random_bytes(&random, TAG_KEY_BYTES),
				random_message(&random, batch, 8, DATAGRAM_BYTES_MAX)};
		crypto_batch_tags(jobs, tags, count);
		for (unsigned i = 0; i < count; i++) {
			crypto_shorthash_siphash24((uint8_t *)&expected, jobs[i].data.data,
						   jobs[i].data.size, jobs[i].key);
			assert_int_equal(tags[i], expected);
			free((void *)jobs[i].key);
			free((void *)jobs[i].data.data);
		}
		assert_int_equal(tags[count], 0);
	}
}

static void digests_are_blake2b(void **state)
{
	(void)state;
	uint64_t random = 2;
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		unsigned count = (unsigned)random_between(&random, 0, BATCH_MAX);
		struct digest_job jobs[BATCH_MAX] = {0};
		uint8_t digests[BATCH_MAX][DIGEST_BYTES], expected[DIGEST_BYTES];
		for (unsigned i = 0; i < count; i++)
			jobs[i] = (struct digest_job){
				digests[i], random_bytes(&random, DIGEST_BYTES),
				random_message(&random, batch, 6, RECORD_BYTES_MAX)};
		crypto_batch_digests(jobs, count);
		for (unsigned i = 0; i < count; i++) {
			uint8_t message[DIGEST_BYTES + RECORD_BYTES_MAX];
			memcpy(message, jobs[i].previous, DIGEST_BYTES);
			memcpy(message + DIGEST_BYTES, jobs[i].record.data, jobs[i].record.size);
			crypto_generichash(expected, DIGEST_BYTES, message,
					   DIGEST_BYTES + jobs[i].record.size, NULL, 0);
			assert_memory_equal(digests[i], expected, DIGEST_BYTES);
			free((void *)jobs[i].previous);
			free((void *)jobs[i].record.data);
		}
	}
}

static void checksums_are_blake2b(void **state)
{
	enum { BLOCK_BYTES_MAX = 6000 };
	(void)state;
	uint64_t random = 4;
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		unsigned count = (unsigned)random_between(&random, 0, BATCH_MAX);
		struct checksum_job jobs[BATCH_MAX] = {0};
		uint8_t expected[BATCH_MAX][DIGEST_BYTES];
		for (unsigned i = 0; i < count; i++) {
			struct bytes spacious = random_message(
				&random, batch, CHECKSUM_JOB_SPARE_BYTES + 1, BLOCK_BYTES_MAX);
			jobs[i] = (struct checksum_job){(uint8_t *)spacious.data,
							spacious.size - CHECKSUM_JOB_SPARE_BYTES};
			crypto_generichash(expected[i], DIGEST_BYTES, jobs[i].data, jobs[i].size,
					   NULL, 0);
		}
		crypto_batch_checksums(jobs, count);
		for (unsigned i = 0; i < count; i++) {
			assert_memory_equal(jobs[i].data + jobs[i].size, expected[i], DIGEST_BYTES);
			free(jobs[i].data);
		}
	}
}

static void ciphers_are_chacha20(void **state)
{
	(void)state;
	uint64_t random = 3;
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		unsigned count = (unsigned)random_between(&random, 0, BATCH_MAX);
		struct cipher_job jobs[BATCH_MAX] = {0};
		uint8_t expected[BATCH_MAX][DATAGRAM_BYTES_MAX];
		for (unsigned i = 0; i < count; i++) {
			struct bytes plain = random_message(&random, batch, 0, DATAGRAM_BYTES_MAX);
			uint32_t nonce[3] = {(uint32_t)random_next(&random)};
			jobs[i] = (struct cipher_job){random_bytes(&random, KEY_BYTES),
						      (uint8_t *)plain.data, (uint32_t)plain.size,
						      nonce[0]};
			crypto_stream_chacha20_ietf_xor(expected[i], plain.data, plain.size,
							(const uint8_t *)nonce, jobs[i].key);
		}
		crypto_batch_ciphers(jobs, count);
		for (unsigned i = 0; i < count; i++) {
			assert_memory_equal(jobs[i].data, expected[i], jobs[i].size);
			free((void *)jobs[i].key);
			free(jobs[i].data);
		}
	}
}

static void agrees_with_libsodium(void **state)
{
	if (!crypto_batch_choose(*state)) {
		print_message("# this processor has no %s\n", (const char *)*state);
		skip();
	}
	assert_string_equal(crypto_batch_name(), *state);
	tags_are_siphash(state);
	digests_are_blake2b(state);
	checksums_are_blake2b(state);
	ciphers_are_chacha20(state);
}

#define KERNELS_NAMED(set) \
	{ \
		.name = set "_agrees_with_libsodium", .test_func = agrees_with_libsodium, \
		.initial_state = (set) \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef __x86_64__
		KERNELS_NAMED("avx512"),
		KERNELS_NAMED("avx2"),
		KERNELS_NAMED("sse2"),
#else
		KERNELS_NAMED("neon"),
#endif
		KERNELS_NAMED("libsodium"),
	};
	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
