#include "client/c/base/history.h"

#include <assert.h>
#include <stdlib.h>

#include "protocol/numbers.h"
#include "protocol/record.h"

/* The minimum holds any EVIDENCE, and the maximum is no burden on a phone. */
enum { HISTORY_BYTES_MIN = EVIDENCE_BYTES_MAX, HISTORY_BYTES_MAX = 16 * 1024 * 1024 };

void history_reserve(struct history *history, uint32_t history_kb)
{
	if (history->segments)
		return;
	uint64_t bytes =
		min(max((uint64_t)history_kb * 1024, HISTORY_BYTES_MIN), HISTORY_BYTES_MAX);
	history->capacity = (uint32_t)(bytes / SEGMENT_BYTES);
	history->segments = malloc(history->capacity * sizeof *history->segments);
}

static struct history_segment *segment_at(const struct history *history, uint32_t index)
{
	assert(index < history->count);
	return &history->segments[(history->oldest + index) % history->capacity];
}

uint32_t history_first_record(const struct history *history)
{
	return history->count ? segment_at(history, 0)->first_record : history->end_record;
}

/* How many segments start before `record`. */
static uint32_t segments_before(const struct history *history, uint32_t record)
{
	uint32_t count = history->count;
	while (count && segment_at(history, count - 1)->first_record >= record)
		count--;
	return count;
}

/* The segment's bytes before `end`. Follows the chain over them if `digest` is given. */
static uint32_t bytes_before(const struct history_segment *segment, uint32_t end, uint8_t *digest)
{
	struct reader reader = reader_of(segment->records, segment->size);
	struct record record;
	for (uint32_t number = segment->first_record; number < end && record_read(&reader, &record);
	     number++)
		if (digest)
			record_chain(digest, digest, record.whole);
	return segment->size - (uint32_t)reader_left(&reader);
}

void history_resume(struct history *history, uint32_t record, const uint8_t anchor[DIGEST_BYTES])
{
	history->count = segments_before(history, record);
	if (history->count) {
		struct history_segment *last = segment_at(history, history->count - 1);
		memcpy(history->digest, last->anchor, DIGEST_BYTES);
		last->size = bytes_before(last, record, history->digest);
		if (memcmp(history->digest, anchor, DIGEST_BYTES) != 0)
			history->count = 0;
	}
	history->end_record = record;
	memcpy(history->digest, anchor, DIGEST_BYTES);
}

static struct history_segment *segment_with_space(struct history *history, size_t size)
{
	if (history->count && segment_at(history, history->count - 1)->size + size <= SEGMENT_BYTES)
		return segment_at(history, history->count - 1);
	if (history->count == history->capacity)
		history->oldest++;
	else
		history->count++;
	struct history_segment *segment = segment_at(history, history->count - 1);
	segment->first_record = history->end_record;
	segment->size = 0;
	memcpy(segment->anchor, history->digest, DIGEST_BYTES);
	return segment;
}

void history_append(struct history *history, struct bytes record)
{
	if (history->segments && history->capacity) {
		struct history_segment *segment = segment_with_space(history, record.size);
		memcpy(segment->records + segment->size, record.data, record.size);
		segment->size += record.size;
	}
	record_chain(history->digest, history->digest, record);
	history->end_record++;
}

struct bytes history_block(const struct history *history, uint32_t wanted, uint32_t end,
			   size_t bytes_max, size_t headroom)
{
	uint32_t last = end <= history->end_record ? segments_before(history, end) : 0,
		 first = last;
	size_t size = headroom + HISTORY_BLOCK_HEAD_BYTES;
	while (first && size + segment_at(history, first - 1)->size <= bytes_max) {
		size += segment_at(history, --first)->size;
		if (segment_at(history, first)->first_record <= wanted)
			break;
	}
	uint8_t *block = malloc(size);
	if (!block)
		return (struct bytes){0};

	struct writer writer = writer_of(block, size);
	writer.at += headroom;
	if (first < last)
		history_block_write_head(&writer, segment_at(history, first)->first_record,
					 segment_at(history, first)->anchor);
	else if (history->count && end == history_first_record(history))
		history_block_write_head(&writer, end, segment_at(history, 0)->anchor);
	else
		history_block_write_head(&writer, history->end_record, history->digest);
	for (; first < last; first++)
		write_bytes(&writer, segment_at(history, first)->records,
			    bytes_before(segment_at(history, first), end, NULL));
	assert(!writer.failed);
	return writer_bytes(&writer);
}
