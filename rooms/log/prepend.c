/* Giving a log that has come from another node its past back, newest block first. */
#include "protocol/numbers.h"
#include "rooms/log/log.h"

/* Packs records into pages just as the log's writer does. */
struct packer {
	uint32_t pages;
	uint32_t count, used; /* on the last page */
};

/* True if the record starts a page. */
static bool pack(struct packer *packer, size_t size)
{
	bool starts_page =
		!packer->pages ||
		packer->used + size + (packer->count + 2) * sizeof(struct mark) > LOG_PAGE_BYTES;
	if (starts_page)
		*packer = (struct packer){packer->pages + 1, 0, sizeof(struct page_head)};
	packer->count++;
	packer->used += size;
	return starts_page;
}

/* Cuts the block off at the log's oldest record. False if it does not get that far. */
static bool measure(const struct log *log, struct history_block *block, uint32_t *pages)
{
	struct reader reader = reader_of(block->records.data, block->records.size);
	struct packer packer = {0};
	struct record record;
	for (uint32_t number = block->first_record; number < log->oldest_record; number++) {
		if (!record_read(&reader, &record))
			return false;
		pack(&packer, record.whole.size);
	}
	block->records.size -= reader_left(&reader);
	*pages = packer.pages;
	return true;
}

/* Writes all but the first `skipped` pages to free slots of the ring. Returns the last mark. */
static struct mark write_pages(const struct log *log, const struct history_block *block,
			       struct mark mark, uint32_t first_page, uint32_t skipped)
{
	struct reader reader = reader_of(block->records.data, block->records.size);
	struct packer packer = {0};
	uint32_t number = block->first_record;
	uint8_t *page = NULL;
	for (struct record record; record_read(&reader, &record); number++) {
		if (pack(&packer, record.whole.size) && packer.pages > skipped) {
			page = log_ring_slot(log, first_page + packer.pages - 1 - skipped);
			page_head(page)->first_record = number;
			*page_mark(page, 0) = mark;
		}
		mark.position += record.whole.size;
		record_chain(mark.digest, mark.digest, record.whole);
		if (page) {
			memcpy(page + packer.used - record.whole.size, record.whole.data,
			       record.whole.size);
			*page_mark(page, packer.count) = mark;
			page_head(page)->end_record = number + 1;
		}
	}
	return mark;
}

bool log_prepend(struct log *log, const struct history_block *offered)
{
	struct history_block block = *offered;
	uint32_t pages;
	if (block.first_record >= log->oldest_record)
		return true;
	if (!measure(log, &block, &pages))
		return false;

	bool only_newest = log->oldest_number == log->newest_number;
	struct mark oldest = *page_mark(
		only_newest ? log->newest.data : log_ring_slot(log, log->oldest_number), 0);
	uint32_t kept = (uint32_t)min(pages, log->page_count - 1 -
						     (log->newest_number - log->oldest_number));
	struct mark first = {.position = oldest.position - (uint32_t)block.records.size};
	memcpy(first.digest, block.anchor, DIGEST_BYTES);
	struct mark last = write_pages(log, &block, first, log->oldest_number - kept, pages - kept);
	if (memcmp(last.digest, oldest.digest, DIGEST_BYTES) != 0)
		return false;
	if (!kept)
		return true;

	if (only_newest)
		log->previous = (struct chunk){log_ring_slot(log, log->newest_number - 1), NULL};
	log->oldest_number -= kept;
	log->oldest_record = page_head(log_ring_slot(log, log->oldest_number))->first_record;
	return true;
}
