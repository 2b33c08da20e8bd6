#include "rooms/log/log.h"

#include "protocol/numbers.h"

/* Positions wrap within the first page, so a mistake there shows at once. */
#define FIRST_POSITION (UINT32_MAX - 2048)

/* A page, and the records on it. */
struct page {
	struct chunk chunk;
	uint32_t first, end;
	uint32_t position; /* of its first record */
};

static uint32_t *index_of(const struct log *log, uint32_t page_number)
{
	return &log->table->indexes[page_number % log->page_count];
}

static uint8_t *pool_page(const struct log *log, uint32_t page_number)
{
	return page_pool_at(log->table->pool, *index_of(log, page_number));
}

static uint32_t pages_held(const struct log *log)
{
	return log->newest_number - log->oldest_number + 1;
}

static bool can_grow(const struct log *log)
{
	return pages_held(log) < log->page_count &&
	       (log->table->reserved_free || log->table->pool->extents.free);
}

static uint32_t take_page(struct page_table *table)
{
	if (!table->reserved_free)
		return page_pool_borrow(table->pool);
	uint32_t index = table->first_reserved + (uint32_t)__builtin_ctz(table->reserved_free);
	table->reserved_free &= table->reserved_free - 1;
	return index;
}

static void give_page_back(struct page_table *table, uint32_t index)
{
	if (index - table->first_reserved < table->reserved_count)
		table->reserved_free |= UINT32_C(1) << (index - table->first_reserved);
	else
		page_pool_return(table->pool, index);
}

static void drop_oldest(struct log *log)
{
	assert(pages_held(log) > 2);
	log->oldest_record = page_head(pool_page(log, log->oldest_number))->end_record;
	give_page_back(log->table, *index_of(log, log->oldest_number++));
}

void log_trim(struct log *log, struct retention retention)
{
	while (pages_held(log) > 2 && pages_held(log) >= log->table->reserved_count) {
		uint32_t end = page_head(pool_page(log, log->oldest_number))->end_record;
		if (end > retention.needed ||
		    (end > retention.wanted && !page_pool_is_low(log->table->pool)))
			return;
		drop_oldest(log);
	}
}

void log_free(struct log *log)
{
	assert(!log->newest.handle && !log->previous.handle);
	for (uint32_t number = log->oldest_number; number <= log->newest_number; number++)
		give_page_back(log->table, *index_of(log, number));
}

static void begin_page(struct log *log, const struct engine_host *host, struct mark start)
{
	*index_of(log, log->newest_number) = take_page(log->table);
	log->newest = host->chunk_acquire ? host->chunk_acquire(host->context) : (struct chunk){0};
	if (!log->newest.data)
		log->newest = (struct chunk){pool_page(log, log->newest_number), NULL};
	log->newest_first_record = log->end_record;
	log->newest_position = start.position;
	log->newest_used = sizeof(struct page_head);
	*page_mark(log->newest.data, 0) = start;
}

void log_open(struct log *log, const struct engine_host *host, struct page_table *table,
	      uint32_t page_count)
{
	assert(table->reserved_count < 32);
	table->reserved_free = (UINT32_C(1) << table->reserved_count) - 1;
	*log = (struct log){.table = table, .page_count = page_count};
	begin_page(log, host, (struct mark){.position = FIRST_POSITION});
}

void log_start_at(struct log *log, const struct history_block *block)
{
	assert(!log->end_record);
	log->oldest_record = log->newest_first_record = log->end_record = block->first_record;
	memcpy(log_last_mark(log)->digest, block->anchor, DIGEST_BYTES);
}

static void archive_newest(struct log *log)
{
	*page_head(log->newest.data) =
		(struct page_head){log->newest_first_record, log->end_record};
	if (log->newest.handle)
		memcpy(pool_page(log, log->newest_number), log->newest.data, LOG_PAGE_BYTES);
}

static void release(struct chunk *chunk, const struct engine_host *host, uint8_t *copy)
{
	if (chunk->handle) {
		host->chunk_release(host->context, chunk->handle);
		*chunk = (struct chunk){copy, NULL};
	}
}

void log_close(struct log *log, const struct engine_host *host)
{
	archive_newest(log);
	if (log->previous.handle)
		release(&log->previous, host, pool_page(log, log->newest_number - 1));
	release(&log->newest, host, pool_page(log, log->newest_number));
}

void log_turn_page(struct log *log, const struct engine_host *host, struct writer *draft)
{
	struct mark last = *log_last_mark(log);
	archive_newest(log);
	release(&log->previous, host, NULL);
	log->previous = log->newest;
	if (!can_grow(log))
		drop_oldest(log);
	log->newest_number++;
	begin_page(log, host, last);

	struct bytes written = writer_bytes(draft);
	*draft = log_draft(log);
	write_bytes(draft, written.data, written.size);
}

bool log_append_block(struct log *log, const struct engine_host *host,
		      const struct history_block *block, enum when_full when_full)
{
	assert(block->first_record <= log->end_record);
	struct reader reader = reader_of(block->records.data, block->records.size);
	uint32_t number = block->first_record;
	for (struct record record; record_read(&reader, &record); number++) {
		if (number < log->end_record)
			continue;
		struct writer draft = log_draft(log);
		if (writer_left(&draft) < record.whole.size) {
			if (when_full == WHEN_FULL_STOP && !can_grow(log))
				return false;
			log_turn_page(log, host, &draft);
		}
		write_bytes(&draft, record.whole.data, record.whole.size);
		struct digest_job job = log_append(log, writer_bytes(&draft));
		crypto_batch_digests(&job, 1);
	}
	return true;
}

/* A frame is taken to be about this long. */
enum { REACH_BYTES = 256 };

void log_prefetch_newest(const struct log *log)
{
	const uint8_t *end = log->newest.data + log->newest_used;
	prefetch_line(log_last_mark(log));
	prefetch_line((const uint8_t *)(log_last_mark(log) + 2) - 1);
	for (const uint8_t *at = end - min(log->newest_used, REACH_BYTES); at < end + 63; at += 64)
		prefetch_line(at);
	/* The host counts its references to the chunk there. */
	prefetch_line(log->newest.handle);
}

void log_prefetch(const struct log *log)
{
	const uint8_t *end = log->newest.data + log->newest_used;
	log_prefetch_newest(log);
	prefetch_line(log_last_mark(log) - 1);
	for (size_t offset = 64; offset <= REACH_BYTES; offset += 64)
		prefetch_line(end + offset);
}

static struct page full_page(struct chunk chunk)
{
	return (struct page){chunk, page_head(chunk.data)->first_record,
			     page_head(chunk.data)->end_record, page_mark(chunk.data, 0)->position};
}

static struct page find_older_page(const struct log *log, uint32_t record)
{
	if (record >= page_head(log->previous.data)->first_record)
		return full_page(log->previous);
	uint32_t low = log->oldest_number, high = log->newest_number - 1;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;
		if (page_head(pool_page(log, middle))->first_record <= record)
			low = middle;
		else
			high = middle;
	}
	return full_page((struct chunk){pool_page(log, low), NULL});
}

static inline struct page find_page(const struct log *log, uint32_t record)
{
	assert_slow(log_has(log, record));
	if (__builtin_expect(record >= log->newest_first_record, 1))
		return (struct page){log->newest, log->newest_first_record, log->end_record,
				     log->newest_position};
	return find_older_page(log, record);
}

static inline const struct mark *mark_before(const struct page *page, uint32_t record)
{
	return page_mark(page->chunk.data, record - page->first);
}

static inline struct slice page_slice(const struct page *page, uint32_t first, uint32_t end)
{
	uint32_t position = mark_before(page, first)->position;
	uint32_t offset = position - page->position;
	return (struct slice){page->chunk.data + sizeof(struct page_head) + offset,
			      page->chunk.handle, mark_before(page, end)->position - position};
}

const uint8_t *log_digest(const struct log *log, uint32_t record)
{
	struct page page = find_page(log, record);
	return mark_before(&page, record)->digest;
}

uint32_t log_skip_pages(const struct log *log, uint32_t first, unsigned pages)
{
	for (; pages && first < log->end_record; pages--)
		first = find_page(log, first).end;
	return first;
}

uint32_t log_newest_pages(const struct log *log, unsigned pages)
{
	uint32_t first = log->end_record;
	for (; pages && first > log->oldest_record; pages--)
		first = find_page(log, first - 1).first;
	return first;
}

void log_write_block(const struct log *log, uint32_t first, uint32_t end, struct writer *block)
{
	history_block_write_head(block, first, log_digest(log, first));
	while (first < end) {
		struct page page = find_page(log, first);
		struct slice slice = page_slice(&page, first, (uint32_t)min(page.end, end));
		write_bytes(block, slice.data, slice.size);
		first = page.end;
	}
}

uint32_t log_bytes_between(const struct log *log, uint32_t first, uint32_t end)
{
	struct page first_page = find_page(log, first), end_page = find_page(log, end);
	return mark_before(&end_page, end)->position - mark_before(&first_page, first)->position;
}

/* Adds a slice of the page's records, from the span's end on, if any fit. */
static inline void extend_span(struct span *span, struct slice *slice, const struct page *page,
			       uint32_t limit)
{
	uint32_t first = span->end;
	limit = (uint32_t)min(limit, page->end);
	while (span->end < limit &&
	       mark_before(page, span->end + 1)->position - span->before->position <=
		       RECORD_BYTES_MAX)
		span->end++;
	*slice = page_slice(page, first, span->end);
	span->after = mark_before(page, span->end);
	span->body.size += slice->size;
}

void log_span(const struct log *log, uint32_t first, uint32_t limit, struct span *span)
{
	assert_slow(first < limit && limit <= log->end_record);
	struct page page = find_page(log, first);
	*span = (struct span){.first = first, .end = first, .before = mark_before(&page, first)};
	extend_span(span, &span->body.slices[0], &page, limit);
	if (span->end == page.end && span->end < limit) {
		page = find_page(log, span->end);
		extend_span(span, &span->body.slices[1], &page, limit);
	}
}

struct record log_record(const struct log *log, uint32_t number)
{
	struct page page = find_page(log, number);
	struct slice slice = page_slice(&page, number, page.end);
	struct reader reader = reader_of(slice.data, slice.size);
	struct record record = {0};
	record_read(&reader, &record);
	return record;
}

uint32_t log_find_frame(const struct log *log, uint32_t frame)
{
	uint32_t low = log->oldest_record, high = log->end_record;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (log_record(log, middle).frame < frame)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
