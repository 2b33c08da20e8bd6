/* Records that have arrived but cannot be used yet, mostly because an earlier one is missing. */
#pragma once

#include "protocol/transfer.h"

enum { BACKLOG_SLOTS = 1024 };

/*
 * The records of one datagram. Its tag proves that they lead to `digest`, but not their numbers, as
 * anyone on the path can drop or add some at the front.
 */
struct delivery {
	struct range records;
	uint8_t digest[DIGEST_BYTES]; /* of the chain after them */
	bool verified;                /* they go on from the client's own chain */
	uint32_t proven_end;          /* where its last whole frame ends */
	uint64_t proof;
};

struct backlog_slot {
	struct delivery delivery;
	uint16_t size;
	uint8_t data[RECORD_BYTES_MAX];
};

struct backlog {
	unsigned count;
	uint16_t order[BACKLOG_SLOTS]; /* slots in use by first record, then the free ones */
	struct backlog_slot slots[BACKLOG_SLOTS];
};

void backlog_init(struct backlog *backlog);

/*
 * Leaves out only an exact copy, since those that cover the same numbers may be the false ones.
 * When full, keeps the earliest. True if the records start a new gap or shorten one.
 */
bool backlog_add(struct backlog *backlog, uint32_t next_record, const struct delivery *delivery,
		 struct bytes data);

/* NULL if empty. */
struct backlog_slot *backlog_first(struct backlog *backlog);
void backlog_drop_first(struct backlog *backlog);

/* Adds the gaps after `receipt->next`. */
void backlog_describe(const struct backlog *backlog, struct receipt *receipt);
