/* The client's copy of the room's log, as sent, which a new owner can ask for after a crash. */
#pragma once

#include "protocol/checkpoint.h"

enum { SEGMENT_BYTES = 16 * 1024 };

struct history_segment {
	uint32_t first_record, size;
	uint8_t anchor[DIGEST_BYTES];
	uint8_t records[SEGMENT_BYTES];
};

/* A ring of segments. Zeroed, or without memory, it only follows the chain. */
struct history {
	struct history_segment *segments; /* owned */
	uint32_t capacity, oldest, count;
	uint32_t end_record;
	uint8_t digest[DIGEST_BYTES]; /* of the chain so far */
};

void history_reserve(struct history *history, uint32_t history_kb);

/* Goes on from `record`, keeping what is before it only if that leads to `anchor`. */
void history_resume(struct history *history, uint32_t record, const uint8_t anchor[DIGEST_BYTES]);

void history_append(struct history *history, struct bytes record);
uint32_t history_first_record(const struct history *history);

/*
 * A new history block that ends before `end`, with `headroom` bytes before it for the caller, who
 * frees it. It reaches back to `wanted` as far as the history and `bytes_max` allow.
 */
struct bytes history_block(const struct history *history, uint32_t wanted, uint32_t end,
			   size_t bytes_max, size_t headroom);
