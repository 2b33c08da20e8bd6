/*
 * Replay files: a signature, then blocks that each carry their own checksum, so that a file is
 * readable up to its last whole block. docs/reference/replays.md gives the layout.
 */
#pragma once

#include <stdio.h>
#include <zstd.h>

#include "protocol/cursor.h"
#include "protocol/limits.h"

enum {
	REPLAY_VERSION = 1,
	REPLAY_BLOCK_HEAD_BYTES = 5,
	/* The most records that one block holds, before compression. */
	REPLAY_RECORDS_BYTES_MAX = 64 * 1024,
	REPLAY_BLOCK_BYTES_MAX = REPLAY_RECORDS_BYTES_MAX + 1024,
};

enum replay_block_kind { REPLAY_HEADER = 1, REPLAY_RECORDS, REPLAY_END, REPLAY_CHAIN };

enum replay_status {
	REPLAY_OK,
	REPLAY_FINISHED, /* no block is left */
	REPLAY_CUT,      /* the file stops inside a block */
	REPLAY_CORRUPT,
	REPLAY_FOREIGN, /* not a replay at all */
	REPLAY_TOO_NEW,
	REPLAY_SYSTEM_ERROR, /* see errno */
};

struct replay_header {
	uint8_t instance[INSTANCE_BYTES];
	uint64_t created_unix_ms;
	uint32_t tick_hz;
	char room[NAME_BYTES_MAX + 1];
};

/* What a RECORDS block covers. Its first and last frames may go on in the neighbouring blocks. */
struct replay_span {
	uint32_t first_record, next_record;
	uint32_t first_frame, next_frame; /* next: the first that has not ended */
};

struct replay_end {
	uint32_t frames; /* that the room sealed */
	uint8_t reason;
};

/* What a relay needs to send the next block's records again, just as it first did. */
struct replay_chain {
	uint32_t epoch; /* of the run that stored them */
	uint8_t anchor[DIGEST_BYTES];
	struct bytes keys; /* for each change of key, a u32 record and a u32 label */
};

/* A block whose checksum holds. Its kind says which fields are set. */
struct replay_block {
	uint8_t kind;
	struct bytes whole; /* as it is in the file */
	struct replay_header header;
	struct replay_span span;
	struct bytes compressed;
	struct replay_end end;
	struct replay_chain chain;
};

/* How far the blocks so far reach. Starts as zeros. */
struct replay_progress {
	uint32_t next_record, next_frame;
	uint32_t frames_missing, gaps;
	/* The last gap, if there is one: its records, and the first whole frame after it. */
	uint32_t gap_first_record, gap_end_record, gap_end_frame;
	bool ended;
};

/* Writes the signature too, so it comes first. */
void replay_write_header(struct writer *writer, const struct replay_header *header);

struct replay_span replay_span_of(uint32_t first_record, struct bytes records);

/* `records` are whole and consecutive. Gives what the block covers. */
struct replay_span replay_write_records(struct writer *writer, ZSTD_CCtx *zstd,
					uint32_t first_record, struct bytes records);

/* The same, for a caller that fills in the block's checksum together with others. */
struct replay_span replay_write_unchecked_records(struct writer *writer, ZSTD_CCtx *zstd,
						  uint32_t first_record, struct bytes records);

void replay_write_chain(struct writer *writer, const struct replay_chain *chain);

void replay_write_end(struct writer *writer, const struct replay_end *end);

enum replay_status replay_read_header(FILE *file, uint8_t buffer[REPLAY_BLOCK_BYTES_MAX],
				      struct replay_header *header);

/* `block` points into `buffer`. Blocks of unknown kinds are given too, to be skipped. */
enum replay_status replay_read_block(FILE *file, uint8_t buffer[REPLAY_BLOCK_BYTES_MAX],
				     struct replay_block *block);

void replay_progress_add(struct replay_progress *progress, const struct replay_block *block);

static inline bool replay_is_complete(const struct replay_progress *progress)
{
	return progress->ended && !progress->frames_missing;
}
