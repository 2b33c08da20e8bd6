/*
 * Tags and digests in batches. Both hashes are serial chains of 64-bit operations, so the way to
 * speed them up is to run one message in each lane of a vector.
 */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

/* tag_compute() of `data`, which is at least 8 bytes. */
struct tag_job {
	const uint8_t *key;
	struct bytes data;
};

/* record_chain(). */
struct digest_job {
	uint8_t *next;
	const uint8_t *previous;
	struct bytes record;
};

/* These use vector lanes where the processor has them, and libsodium elsewhere. */
void hash_batch_tags(const struct tag_job *jobs, uint64_t *tags, unsigned count);
void hash_batch_digests(const struct digest_job *jobs, unsigned count);

/* "avx2" or "portable". */
const char *hash_batch_name(void);

/* For tests and benchmarks, before any other thread hashes. */
void hash_batch_allow_vectors(bool allowed);
