/*
 * Tags, digests and encryption in batches. Each is a serial chain of operations on one message,
 * so the way to speed it up is to run one message in each lane of a vector.
 */
#pragma once

#include "protocol/datagram.h"

enum { TAG_JOB_BYTES_MIN = 8, CHECKSUM_JOB_SPARE_BYTES = 128 };

/* tag_compute(). */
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

/*
 * BLAKE2b-128, as a replay's blocks have it. It is put behind the data, in the spare bytes there,
 * which may all be overwritten. The data is not empty.
 */
struct checksum_job {
	uint8_t *data;
	size_t size;
};

/* cipher_apply(). */
struct cipher_job {
	const uint8_t *key;
	uint8_t *data;
	uint32_t size, number;
};

/* For an UPLINK or a NOTICE, as in parts_seal(). */
static inline struct cipher_job parts_cipher_job(uint8_t *datagram, size_t parts_size,
						 const uint8_t *key)
{
	uint32_t packet;
	memcpy(&packet, datagram + offsetof(struct uplink_head, link.packet), sizeof packet);
	return (struct cipher_job){key, datagram + PARTS_OFFSET, (uint32_t)parts_size, packet};
}

void crypto_batch_tags(const struct tag_job *jobs, uint64_t *tags, unsigned count);
void crypto_batch_digests(const struct digest_job *jobs, unsigned count);
void crypto_batch_checksums(const struct checksum_job *jobs, unsigned count);
void crypto_batch_ciphers(const struct cipher_job *jobs, unsigned count);

/* The widest that the processor has: "avx512", "avx2", "sse2" or "neon". */
const char *crypto_batch_name(void);

/*
 * For tests and benchmarks, before other threads run: one of those names, "libsodium" for no
 * batching, or NULL for the widest. False if this processor lacks it.
 */
bool crypto_batch_choose(const char *name);
