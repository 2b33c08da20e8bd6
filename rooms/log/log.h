/*
 * A room's log: records in pages, exactly as they are sent.
 *
 * A page has records from its front, and from its back a mark for each boundary between them. The
 * newest two pages are in the host's chunks. A full page is copied to a page of the pool, where it
 * stays until it is trimmed or the log has no space for it.
 */
#pragma once

#include "protocol/assert.h"
#include "protocol/batch/crypto_batch.h"
#include "protocol/checkpoint.h"
#include "protocol/record.h"
#include "rooms/base/host.h"
#include "rooms/base/page_pool.h"

struct page_head {
	uint32_t first_record;
	uint32_t end_record; /* set when the page is full */
};

struct mark {
	uint32_t position; /* bytes of records before it, in the whole log; wraps */
	uint8_t digest[DIGEST_BYTES];
};

/* Where a log's pages are. It uses its reserved pages first, and borrows any others. */
struct page_table {
	struct page_pool *pool;
	uint32_t first_reserved, reserved_count;
	uint32_t reserved_free; /* a bit for each */
	uint32_t indexes[];     /* in the pool, by page number modulo the log's `page_count` */
};

struct log {
	struct chunk newest, previous; /* without a handle, they are in the pool */
	uint32_t end_record;
	uint32_t newest_first_record, newest_position;
	uint32_t newest_used; /* bytes, with its head */
	uint32_t oldest_record;
	uint32_t newest_number, oldest_number;
	uint32_t page_count; /* the most that it holds */
	struct page_table *table;
};

/* Consecutive records that fit one datagram. */
struct span {
	uint32_t first, end;
	const struct mark *before, *after;
	struct body body;
};

/* The first records that a log should keep. */
struct retention {
	uint32_t needed; /* for as long as there is a free page */
	uint32_t wanted; /* unless the pool is low */
};

static inline size_t page_table_bytes(uint32_t page_count)
{
	return sizeof(struct page_table) + page_count * sizeof(uint32_t);
}

/* `table` has its pool and its reserved pages. If there are none, a page must be free. */
void log_open(struct log *log, const struct engine_host *host, struct page_table *table,
	      uint32_t page_count);

/* Makes a log that was just opened start at the block, which is then still to be appended. */
void log_start_at(struct log *log, const struct history_block *block);

/* Gives the chunks back, and leaves the log readable. */
void log_close(struct log *log, const struct engine_host *host);

/* Gives back the pages that a closed log has borrowed. */
void log_free(struct log *log);

/* Drops old pages that need not be kept, until the rest and one more fit the reserved ones. */
void log_trim(struct log *log, struct retention retention);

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

/* The same, for sending the newest frame again. */
void log_prefetch_newest(const struct log *log);

/* Starts a new page, if need be in place of the oldest, and moves the draft there. */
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

enum when_full { WHEN_FULL_STOP, WHEN_FULL_OVERWRITE };

/*
 * Appends those of a block's records that the log lacks, and says whether all fitted. The block
 * must not start after the log's end.
 */
bool log_append_block(struct log *log, const struct engine_host *host,
		      const struct history_block *block, enum when_full when_full);

static inline bool log_has(const struct log *log, uint32_t record)
{
	return record >= log->oldest_record && record <= log->end_record;
}

/* In what follows, records are from `oldest_record` to `end_record`. */

/* The chain's digest before the record. */
const uint8_t *log_digest(const struct log *log, uint32_t record);

void log_write_block(const struct log *log, uint32_t first, uint32_t end, struct writer *block);

/* The record after `pages` pages, counting from that of `first`. */
uint32_t log_skip_pages(const struct log *log, uint32_t first, unsigned pages);

/* The first record of the newest `pages` pages. */
uint32_t log_newest_pages(const struct log *log, unsigned pages);

uint32_t log_bytes_between(const struct log *log, uint32_t first, uint32_t end);

/* As many of the records from `first` to `limit` as fit one datagram; at least one. */
void log_span(const struct log *log, uint32_t first, uint32_t limit, struct span *span);

struct record log_record(const struct log *log, uint32_t number);

/* The first record of `frame`, or of the first frame after it; `end_record` if there is none. */
uint32_t log_find_frame(const struct log *log, uint32_t frame);
