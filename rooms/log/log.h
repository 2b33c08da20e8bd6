/*
 * A room's log: records in pages, exactly as they are sent.
 *
 * A page has records from its front, and from its back a mark for each boundary between them. The
 * newest two pages are in the host's chunks. A full page is copied to a ring in ordinary memory,
 * where it overwrites the oldest.
 */
#pragma once

#include "protocol/assert.h"
#include "protocol/checkpoint.h"
#include "protocol/record.h"
#include "rooms/base/hash_batch.h"
#include "rooms/base/host.h"

struct page_head {
	uint32_t first_record;
	uint32_t end_record; /* set when the page is full */
};

struct mark {
	uint32_t position; /* bytes of records before it, in the whole log; wraps */
	uint8_t digest[DIGEST_BYTES];
};

struct log {
	struct chunk newest, previous; /* without a handle, they are in the ring */
	uint32_t end_record;
	uint32_t newest_first_record, newest_position;
	uint32_t newest_used; /* bytes, with its head */
	uint32_t oldest_record;
	uint32_t newest_number, oldest_number, page_count;
	uint8_t *ring;
};

/* Consecutive records that fit one datagram. */
struct span {
	uint32_t first, end;
	const struct mark *before, *after;
	struct body body;
};

void log_open(struct log *log, const struct engine_host *host, uint8_t *ring, uint32_t page_count);

/* Makes a log that was just opened carry on from another. Its past comes by log_prepend(). */
void log_continue_from(struct log *log, uint32_t record, const uint8_t digest[DIGEST_BYTES]);

/*
 * Puts a block's records before the oldest, as many as the ring has space for. False, with nothing
 * changed, unless they chain up to it. Records that the log has already are ignored.
 */
bool log_prepend(struct log *log, const struct history_block *block);

static inline bool log_is_full(const struct log *log)
{
	return log->newest_number - log->oldest_number + 1 == log->page_count;
}

/* Gives the chunks back, and leaves the log readable. */
void log_close(struct log *log, const struct engine_host *host);

static inline uint8_t *log_ring_slot(const struct log *log, uint32_t page_number)
{
	return log->ring + (size_t)(page_number % log->page_count) * LOG_PAGE_BYTES;
}

static inline struct page_head *page_head(uint8_t *page)
{
	return (struct page_head *)page;
}

static inline struct mark *page_mark(uint8_t *page, uint32_t index)
{
	return (struct mark *)(page + LOG_PAGE_BYTES) - 1 - index;
}

static inline struct mark *log_last_mark(const struct log *log)
{
	return page_mark(log->newest.data, log->end_record - log->newest_first_record);
}

/* Where the next record goes: as much as one may hold, or the page has left. */
static inline struct writer log_draft(const struct log *log)
{
	uint8_t *start = log->newest.data + log->newest_used;
	ptrdiff_t space = (uint8_t *)log_last_mark(log) - start - (ptrdiff_t)sizeof(struct mark);
	return writer_of(start, space < 0                  ? 0
				: space < RECORD_BYTES_MAX ? space
							   : RECORD_BYTES_MAX);
}

/* Asks for the memory that sealing and sending the next frame will touch. */
void log_prefetch(const struct log *log);

/* Starts a new page, and moves the draft there. */
void log_turn_page(struct log *log, const struct engine_host *host, struct writer *draft);

/* Adds the draft to the log. The job must be done before the log is used again. */
static inline struct digest_job log_append(struct log *log, struct bytes record)
{
	assert_slow(record.data == log_draft(log).start &&
		    log_draft(log).end >= record.data + record.size);
	struct mark *before = log_last_mark(log), *after = before - 1;
	after->position = before->position + (uint32_t)record.size;
	log->end_record++;
	log->newest_used += record.size;
	return (struct digest_job){after->digest, before->digest, record};
}

/* In what follows, records are from `oldest_record` to `end_record`. */

/* The chain's digest before the record. */
const uint8_t *log_digest(const struct log *log, uint32_t record);

/* Writes a history block that ends before `end` and starts with a page, of at most `pages`. */
void log_write_block(const struct log *log, uint32_t end, unsigned pages, struct writer *block);

uint32_t log_bytes_between(const struct log *log, uint32_t first, uint32_t end);

/* As many of the records from `first` to `limit` as fit one datagram; at least one. */
void log_span(const struct log *log, uint32_t first, uint32_t limit, struct span *span);

/* The records from `first` to the end of its page. Returns the record after them. */
uint32_t log_rest_of_page(const struct log *log, uint32_t first, struct bytes *records);

struct record log_record(const struct log *log, uint32_t number);

/* The first record of `frame`, or of the first frame after it; `end_record` if there is none. */
uint32_t log_find_frame(const struct log *log, uint32_t frame);
