#include "protocol/batch/crypto_batch.h"

#include <sodium.h>

#include "protocol/assert.h"
#include "protocol/batch/kernels.h"
#include "protocol/datagram.h"
#include "protocol/keys.h"
#include "protocol/record.h"

/* A vector costs the same however many lanes are used, so a few are done one by one. */
enum { TAGS_WORTH_A_VECTOR = 3, DIGESTS_WORTH_A_VECTOR = 2, CIPHER_BYTES_WORTH_A_VECTOR = 128 };

static void tags_one_by_one(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		tags[i] = tag_compute(jobs[i].key, jobs[i].data.data, jobs[i].data.size);
}

static void digests_one_by_one(const struct digest_job *jobs, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		record_chain(jobs[i].next, jobs[i].previous, jobs[i].record);
}

static void checksums_one_by_one(const struct checksum_job *jobs, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		crypto_generichash(jobs[i].data + jobs[i].size, DIGEST_BYTES, jobs[i].data,
				   jobs[i].size, NULL, 0);
}

static void ciphers_one_by_one(const struct cipher_job *jobs, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		cipher_apply(jobs[i].data, jobs[i].size, jobs[i].key, jobs[i].number);
}

/* The widest first. */
static const struct kernels {
	const char *name;
	__typeof__(crypto_batch_tags) *tags;
	__typeof__(crypto_batch_digests) *digests;
	__typeof__(crypto_batch_checksums) *checksums;
	__typeof__(crypto_batch_ciphers) *ciphers;
} KERNELS[] = {
#ifdef __x86_64__
	{"avx512", siphash_avx512, blake2b_avx512, blake2b_in_place_avx512, chacha20_avx512},
	{"avx2", siphash_avx2, blake2b_avx2, blake2b_in_place_avx2, chacha20_avx2},
	{"sse2", siphash_baseline, blake2b_baseline, blake2b_in_place_baseline, chacha20_baseline},
#else
	{"neon", siphash_baseline, blake2b_baseline, blake2b_in_place_baseline, chacha20_baseline},
#endif
	{"libsodium", tags_one_by_one, digests_one_by_one, checksums_one_by_one,
	 ciphers_one_by_one},
	{0},
};

static const struct kernels *chosen;

static bool is_supported(const struct kernels *kernels)
{
#ifdef __x86_64__
	__builtin_cpu_init();
	if (kernels->tags == siphash_avx512)
		return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
		       __builtin_cpu_supports("avx512vl");
	if (kernels->tags == siphash_avx2)
		return __builtin_cpu_supports("avx2");
#endif
	return kernels->tags;
}

bool crypto_batch_choose(const char *name)
{
	for (const struct kernels *kernels = KERNELS; kernels->name; kernels++)
		if ((!name || !strcmp(name, kernels->name)) && is_supported(kernels)) {
			chosen = kernels;
			return true;
		}
	return false;
}

__attribute__((constructor)) static void choose_widest(void)
{
	crypto_batch_choose(NULL);
}

const char *crypto_batch_name(void)
{
	return chosen->name;
}

void crypto_batch_tags(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		assert_slow(jobs[i].data.size >= TAG_JOB_BYTES_MIN);
	(count < TAGS_WORTH_A_VECTOR ? tags_one_by_one : chosen->tags)(jobs, tags, count);
}

void crypto_batch_digests(const struct digest_job *jobs, unsigned count)
{
	(count < DIGESTS_WORTH_A_VECTOR ? digests_one_by_one : chosen->digests)(jobs, count);
}

void crypto_batch_checksums(const struct checksum_job *jobs, unsigned count)
{
	(count < DIGESTS_WORTH_A_VECTOR ? checksums_one_by_one : chosen->checksums)(jobs, count);
}

void crypto_batch_ciphers(const struct cipher_job *jobs, unsigned count)
{
	bool is_little = count == 1 && jobs->size < CIPHER_BYTES_WORTH_A_VECTOR;
	(is_little ? ciphers_one_by_one : chosen->ciphers)(jobs, count);
}
