/*
 * A segment is what a file has for one batch of records: a chain block and a records block. It can
 * be turned back into the records that players were sent.
 */
#pragma once

#include <sys/types.h>

#include "protocol/batch/crypto_batch.h"
#include "protocol/checkpoint.h"
#include "protocol/replay.h"

enum { SEGMENT_BYTES_MAX = 2 * REPLAY_BLOCK_BYTES_MAX };

/* One thread's zstd contexts and buffers. */
struct codec {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	uint8_t keys[REPLAY_BLOCK_BYTES_MAX], block[REPLAY_BLOCK_BYTES_MAX];
	uint8_t records[REPLAY_RECORDS_BYTES_MAX];
	uint8_t output[SEGMENT_BYTES_MAX];
	uint8_t appends[3 * SEGMENT_BYTES_MAX]; /* for several files at once */
	uint8_t history[2 * SEGMENT_BYTES_MAX]; /* what was last read back */
};

struct codec *codec_new(void);
void codec_free(struct codec *codec);

/* Where a segment is, by its blocks' heads. No checksum has been looked at. */
struct segment_ref {
	off_t offset, end;
	uint32_t epoch; /* 0 in a file of release 0.1, which has no chain blocks */
	struct replay_span span;
};

/* A checked segment. It points into a codec. */
struct segment {
	struct replay_chain chain;
	struct replay_block block;
	struct bytes records; /* once it is unpacked */
};

/* A segment that is whole once its last checksum has been computed. */
struct written_segment {
	struct replay_span span;
	struct checksum_job checksum;
};

/*
 * Writes the first records of `block` as a segment, and takes them off it. They are decrypted,
 * unless `secret` is NULL. `anchor` is the block's own, and is kept up to date. `writer` is
 * of SEGMENT_BYTES_MAX, and has at most a page and a header.
 */
struct written_segment segment_write(struct writer *writer, struct codec *codec, uint32_t epoch,
				     struct history_block *block, uint8_t anchor[DIGEST_BYTES],
				     const uint8_t *secret);

/* Finds the first segment that starts at or after `from`. False if there is none. */
bool segment_find(FILE *file, off_t from, struct segment_ref *ref);

bool segment_load(FILE *file, const struct segment_ref *ref, struct codec *codec,
		  struct segment *segment);

/* Decompresses the records before `end_record`. */
bool segment_unpack(struct segment *segment, struct codec *codec, uint32_t end_record);

/* Writes an unpacked segment's records as they were sent. */
void segment_restore(const struct segment *segment, const uint8_t secret[KEY_BYTES],
		     struct writer *records);
