/* Bulk transfers: numbered units one way, and receipts that name the gaps the other way. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"
#include "protocol/numbers.h"

/* The log's unit is the record. The others are cut into pieces, and each transfer has an id. */
enum stream {
	STREAM_LOG,
	STREAM_SNAPSHOT,   /* by frame */
	STREAM_DESYNC_LOG, /* by frame */
	STREAM_CHECKPOINT, /* by serial number */
	STREAM_HISTORY,    /* by the record after its last */
	STREAM_EVIDENCE,   /* likewise */
};

enum { RECEIPT_GAPS_MAX = 64 };

/* As a receipt's `next`: the receiver wants no more of this transfer. */
#define TRANSFER_UNWANTED UINT32_MAX

struct range {
	uint32_t first, end;
};

struct receipt {
	uint8_t stream;
	uint32_t frame;
	uint32_t next; /* all units before it have arrived */
	unsigned gap_count;
	struct range gaps[RECEIPT_GAPS_MAX]; /* ascending; each has a unit after it that arrived */
};

struct piece {
	uint8_t stream;
	uint32_t frame, total_size;
	uint16_t index;
	struct bytes data;
};

/* An empty transfer still has one piece. */
static inline uint32_t piece_count(size_t total_size)
{
	return (uint32_t)max(divide_up(total_size, PIECE_BYTES), 1);
}

/* Each writes a whole part, and reads a part's body. */
void receipt_write(struct writer *parts, const struct receipt *receipt);
bool receipt_read(struct receipt *receipt, struct reader *body);
void piece_write(struct writer *parts, enum stream stream, uint32_t frame, struct bytes whole,
		 uint32_t index);
bool piece_read(struct piece *piece, struct reader *body);

/* Fills in `next` and the gaps from the set of pieces that have arrived. */
void receipt_describe(struct receipt *receipt, const uint64_t *arrived, uint32_t count);
