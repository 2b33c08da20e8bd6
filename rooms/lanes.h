/* Tags and digests in batches, so that a processor with vector lanes can do several at once. */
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

void lanes_tag(const struct tag_job *jobs, uint64_t *tags, unsigned count);
void lanes_digest(const struct digest_job *jobs, unsigned count);
