#include "rooms/base/hash_batch.h"

#include "protocol/assert.h"
#include "protocol/datagram.h"
#include "protocol/record.h"
#include "rooms/base/hash_avx2.h"

/* A vector costs the same however many lanes are used, so a few are done one by one. */
enum { TAGS_WORTH_A_VECTOR = 3, DIGESTS_WORTH_A_VECTOR = 2 };

static bool vectors_allowed = true;

void hash_batch_allow_vectors(bool allowed)
{
	vectors_allowed = allowed;
}

#ifdef __x86_64__
#define USE_AVX2 (vectors_allowed && __builtin_cpu_supports("avx2"))
#else
#define USE_AVX2 false
#endif

const char *hash_batch_name(void)
{
	return USE_AVX2 ? "avx2" : "portable";
}

void hash_batch_tags(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		assert_slow(jobs[i].data.size >= 8);
	unsigned done = 0;
	for (; USE_AVX2 && done + TAGS_WORTH_A_VECTOR <= count; done += TAGS_AT_ONCE)
		siphash_avx2(jobs + done, tags + done, (unsigned)min(count - done, TAGS_AT_ONCE));
	for (; done < count; done++)
		tags[done] =
			tag_compute(jobs[done].key, jobs[done].data.data, jobs[done].data.size);
}

void hash_batch_digests(const struct digest_job *jobs, unsigned count)
{
	unsigned done = 0;
	for (; USE_AVX2 && done + DIGESTS_WORTH_A_VECTOR <= count; done += LANES)
		blake2b_avx2(jobs + done, (unsigned)min(count - done, LANES));
	for (; done < count; done++)
		record_chain(jobs[done].next, jobs[done].previous, jobs[done].record);
}
