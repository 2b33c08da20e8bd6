/* Reads a replay file frame by frame, in bounded memory. */
#pragma once

#include "protocol/replay.h"

struct replay_frame {
	uint32_t number;
	struct bytes entries;
};

struct replay_reader {
	struct replay_header header;
	/* Of what has been read so far: */
	struct replay_progress progress;
	struct replay_end end;     /* if progress.ended */
	enum replay_status status; /* why reading stopped */
	long good_bytes;           /* up to the end of the last whole block */

	FILE *file;
	ZSTD_DCtx *zstd;
	struct reader records;
	uint32_t wanted_frame;
	size_t frame_size;
	uint8_t block[REPLAY_BLOCK_BYTES_MAX];
	uint8_t plain[REPLAY_RECORDS_BYTES_MAX];
	uint8_t frame[FRAME_BYTES_MAX];
};

/* Takes what fopen() gave, and closes it also on failure. Sets `reader` only with REPLAY_OK. */
enum replay_status replay_reader_open(struct replay_reader **reader, FILE *file);
void replay_reader_close(struct replay_reader *reader);

/* Gives whole frames only, each until the next call. False once `status` is not REPLAY_OK. */
bool replay_reader_next(struct replay_reader *reader, struct replay_frame *frame);

static inline bool replay_reader_damaged(const struct replay_reader *reader)
{
	return reader->status != REPLAY_OK && reader->status != REPLAY_FINISHED;
}
