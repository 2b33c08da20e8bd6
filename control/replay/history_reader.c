#include "control/replay/history_reader.h"

#include <stdlib.h>

#include "control/base/memory.h"

enum {
	INDEX_STRETCH_BYTES = 256 * 1024,
	/* Segments are added up to either of these, as the core hashes them in one turn. */
	ENOUGH_BYTES = 32 * 1024,
	ENOUGH_RECORDS = 512,
};

static bool covers(const struct replay_progress *progress, const struct ipc_history_read *request)
{
	if (progress->next_record < request->end_record)
		return false;
	if (request->unit == HISTORY_BY_FRAME)
		return request->position >= progress->gap_end_frame;
	return request->position >= progress->gap_end_record &&
	       request->position < progress->next_record;
}

/* Most rooms are never read, so the index is made by the first read and extended by the next. */
static void extend_index(struct replay_file *file, FILE *stream)
{
	struct segment_index *index = &file->index;
	struct replay_header header;
	if (!index->end) {
		if (replay_read_header(stream, file->codec->block, &header) != REPLAY_OK)
			return;
		index->end = ftello(stream);
	}
	for (struct segment_ref ref; segment_find(stream, index->end, &ref); index->end = ref.end) {
		if (index->count &&
		    ref.offset - index->marks[index->count - 1].offset < INDEX_STRETCH_BYTES)
			continue;
		index->marks = must(reallocarray(index->marks, index->count + 1, sizeof ref));
		index->marks[index->count++] = ref;
	}
}

/* A frame's first record is in the last segment that starts in an earlier frame, or just after. */
static bool starts_in_time(const struct replay_span *span, const struct ipc_history_read *request)
{
	if (request->unit == HISTORY_BY_FRAME)
		return !span->first_record || span->first_frame < request->position;
	return span->first_record <= request->position;
}

static bool find_start(const struct segment_index *index, FILE *stream,
		       const struct ipc_history_read *request, struct segment_ref *start)
{
	size_t count = index->count;
	while (count && !starts_in_time(&index->marks[count - 1].span, request))
		count--;
	if (!count)
		return false;
	*start = index->marks[count - 1];
	for (struct segment_ref next;
	     segment_find(stream, start->end, &next) && starts_in_time(&next.span, request);)
		*start = next;
	return true;
}

static void restore_from(struct replay_file *file, FILE *stream, struct segment_ref ref,
			 struct writer *block)
{
	uint32_t first = ref.span.first_record;
	struct segment segment;
	do {
		if (!segment_load(stream, &ref, file->codec, &segment) || !segment.chain.epoch ||
		    !segment_unpack(&segment, file->codec, ref.span.next_record))
			return;
		if (ref.span.first_record == first)
			history_block_write_head(block, first, segment.chain.anchor);
		segment_restore(&segment, file->secret, block);
	} while (block->at - block->start < ENOUGH_BYTES &&
		 ref.span.next_record - first < ENOUGH_RECORDS &&
		 segment_find(stream, ref.end, &ref));
}

struct bytes history_read(struct replay_file *file, const struct ipc_history_read *request)
{
	struct writer block = writer_of(file->codec->history, sizeof file->codec->history);
	struct path path = replay_file_path(file);
	struct segment_ref start;
	if (!covers(&file->state.progress, request) && file->backfill.next_record &&
	    starts_in_time(&file->backfill, request))
		replay_file_merge(file, false);
	FILE *stream = covers(&file->state.progress, request) ? fopen(path.text, "rbe") : NULL;
	if (!stream)
		return writer_bytes(&block);
	extend_index(file, stream);
	if (find_start(&file->index, stream, request, &start))
		restore_from(file, stream, start, &block);
	(void)fclose(stream);
	return writer_bytes(&block);
}
