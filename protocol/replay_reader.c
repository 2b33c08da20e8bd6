#include "protocol/replay_reader.h"

#include <errno.h>
#include <stdlib.h>

#include "protocol/record.h"

enum replay_status replay_reader_open(struct replay_reader **reader, FILE *file)
{
	if (!file)
		return REPLAY_SYSTEM_ERROR;
	struct replay_reader *opened = calloc(1, sizeof *opened);
	if (!opened) {
		(void)fclose(file);
		return REPLAY_SYSTEM_ERROR;
	}
	opened->file = file;
	opened->zstd = ZSTD_createDCtx();

	enum replay_status status = REPLAY_SYSTEM_ERROR;
	if (opened->zstd)
		status = replay_read_header(opened->file, opened->block, &opened->header);
	if (status != REPLAY_OK) {
		int cause = errno;
		replay_reader_close(opened);
		errno = cause;
		return status;
	}
	opened->good_bytes = ftell(opened->file);
	*reader = opened;
	return REPLAY_OK;
}

void replay_reader_close(struct replay_reader *reader)
{
	if (!reader)
		return;
	(void)fclose(reader->file);
	ZSTD_freeDCtx(reader->zstd);
	free(reader);
}

static bool unpack_records(struct replay_reader *reader, const struct replay_block *block)
{
	size_t size = ZSTD_decompressDCtx(reader->zstd, reader->plain, sizeof reader->plain,
					  block->compressed.data, block->compressed.size);
	if (ZSTD_isError(size))
		return false;
	struct replay_span span =
		replay_span_of(block->span.first_record, (struct bytes){reader->plain, size});
	if (memcmp(&span, &block->span, sizeof span) != 0)
		return false;
	if (block->span.first_record != reader->progress.next_record) {
		reader->wanted_frame = block->span.first_frame + 1;
		reader->frame_size = 0;
	}
	reader->records = reader_of(reader->plain, size);
	return true;
}

/* A checksum shows only that a block is whole, not that it belongs here. */
static bool follows_on(const struct replay_reader *reader, const struct replay_block *block)
{
	const struct replay_progress *progress = &reader->progress;
	if (block->kind == REPLAY_END)
		return !progress->ended && block->end.frames >= progress->next_frame;
	return block->kind != REPLAY_RECORDS ||
	       (!progress->ended && block->span.first_record >= progress->next_record &&
		block->span.first_frame < UINT32_MAX &&
		block->span.first_frame + 1 >= reader->wanted_frame);
}

static enum replay_status load_block(struct replay_reader *reader)
{
	struct replay_block block;
	enum replay_status status = replay_read_block(reader->file, reader->block, &block);
	if (status != REPLAY_OK)
		return status;
	if (!follows_on(reader, &block) ||
	    (block.kind == REPLAY_RECORDS && !unpack_records(reader, &block)))
		return REPLAY_CORRUPT;
	if (block.kind == REPLAY_END)
		reader->end = block.end;
	replay_progress_add(&reader->progress, &block);
	reader->good_bytes = ftell(reader->file);
	return REPLAY_OK;
}

static bool add_to_frame(struct replay_reader *reader, const struct record *record)
{
	if (record->encrypted || record->frame != reader->wanted_frame ||
	    record->frame == UINT32_MAX ||
	    record->entries.size > sizeof reader->frame - reader->frame_size)
		return false;
	memcpy(reader->frame + reader->frame_size, record->entries.data, record->entries.size);
	reader->frame_size += record->entries.size;
	return true;
}

bool replay_reader_next(struct replay_reader *reader, struct replay_frame *frame)
{
	while (reader->status == REPLAY_OK) {
		struct record record;
		if (!record_read(&reader->records, &record)) {
			reader->status =
				reader->records.failed ? REPLAY_CORRUPT : load_block(reader);
		} else if (record.frame + 1 == reader->wanted_frame) {
			continue; /* the rest of a frame that a gap cut */
		} else if (!add_to_frame(reader, &record)) {
			reader->status = REPLAY_CORRUPT;
		} else if (record.ends_frame) {
			*frame = (struct replay_frame){reader->wanted_frame++,
						       {reader->frame, reader->frame_size}};
			reader->frame_size = 0;
			return true;
		}
	}
	return false;
}
