/* Records that have arrived but cannot be used yet, mostly because an earlier one is missing. */
#pragma once

#include "protocol/transfer.h"

enum { REORDER_SLOTS = 1024 };

/*
 * The records of one datagram. Its tag proves that they lead to `digest`, but not their numbers, as
 * anyone on the path can drop or add some at the front.
 */
struct record_batch {
	struct range records;
	uint8_t digest[DIGEST_BYTES]; /* of the chain after them */
	bool verified;                /* they go on from the client's own chain */
	uint32_t proven_end;          /* where its last whole frame ends */
	uint64_t proof;
};

struct reorder_slot {
	struct record_batch batch;
	uint16_t size;
	uint8_t data[RECORD_BYTES_MAX];
};

struct reorder_buffer {
	unsigned count;
	uint16_t order[REORDER_SLOTS]; /* slots in use by first record, then the free ones */
	struct reorder_slot slots[REORDER_SLOTS];
};

void reorder_buffer_init(struct reorder_buffer *buffer);

/*
 * Leaves out only an exact copy, since those that cover the same numbers may be the false ones.
 * When full, keeps the earliest. True if the records start a new gap or shorten one.
 */
bool reorder_buffer_add(struct reorder_buffer *buffer, uint32_t next_record,
			const struct record_batch *batch, struct bytes data);

/* NULL if empty. */
struct reorder_slot *reorder_buffer_first(struct reorder_buffer *buffer);
void reorder_buffer_drop_first(struct reorder_buffer *buffer);

/* Adds the gaps after `receipt->next`. */
void reorder_buffer_describe(const struct reorder_buffer *buffer, struct receipt *receipt);
