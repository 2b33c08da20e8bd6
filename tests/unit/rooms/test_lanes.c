/* The batched hashes against libsodium, for any mix of lengths and any size of batch. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sodium.h>
#include <stdlib.h>

#include "rooms/base/hash_batch.h"
#include "tests/sim/random.h"

enum { BATCHES = 3000, BATCH_MAX = 19 };

/* Exactly `size` bytes on the heap, so that ASan sees any read beyond them. */
static uint8_t *random_bytes(uint64_t *random, size_t size)
{
	uint8_t *bytes = malloc(size);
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
		hash_batch_tags(jobs, tags, count);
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
		hash_batch_digests(jobs, count);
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

static void the_vector_code_agrees_with_libsodium(void **state)
{
	hash_batch_allow_vectors(true);
	if (strcmp(hash_batch_name(), "avx2") != 0) {
		print_message("this processor has no AVX2\n");
		skip();
	}
	tags_are_siphash(state);
	digests_are_blake2b(state);
}

static void the_fall_back_agrees_with_libsodium(void **state)
{
	hash_batch_allow_vectors(false);
	assert_string_equal(hash_batch_name(), "portable");
	tags_are_siphash(state);
	digests_are_blake2b(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_vector_code_agrees_with_libsodium),
		cmocka_unit_test(the_fall_back_agrees_with_libsodium),
	};
	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
