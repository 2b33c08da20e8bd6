#include "client/c/base/send_queue.h"

#include <assert.h>

enum { PART_OVERHEAD_BYTES = 3 + sizeof(uint16_t) };

bool send_queue_push(struct send_queue *queue, uint8_t kind, struct bytes head, struct bytes tail)
{
	assert(queue->kept_size + SEND_QUEUE_BYTES <= sizeof queue->items);
	struct writer writer = writer_of(queue->items + queue->kept_size + queue->size,
					 SEND_QUEUE_BYTES - min(queue->size, SEND_QUEUE_BYTES));
	write_part_head(&writer, kind, head.size + tail.size);
	write_bytes(&writer, head.data, head.size);
	write_bytes(&writer, tail.data, tail.size);
	if (writer.failed)
		return false;
	queue->size += writer_size(&writer);
	queue->count++;
	return true;
}

static size_t size_of_items(const uint8_t *items, size_t limit, unsigned count)
{
	struct reader reader = reader_of(items, limit);
	for (struct part item; count && read_part(&reader, &item);)
		count--;
	return limit - reader_left(&reader);
}

static struct reader items_from(const struct send_queue *queue, unsigned index)
{
	const uint8_t *items = queue->items + queue->kept_size;
	size_t skipped = size_of_items(items, queue->size, index);
	return reader_of(items + skipped, queue->size - skipped);
}

static void forget_oldest(struct send_queue *queue)
{
	struct reader kept = reader_of(queue->items, queue->kept_size);
	for (struct part item; reader_left(&kept) > KEPT_BYTES_MIN && read_part(&kept, &item);)
		queue->kept_count--;
	queue->kept_size = reader_left(&kept);
	memmove(queue->items, kept.at, queue->kept_size + queue->size);
}

void send_queue_acknowledge(struct send_queue *queue, unsigned count, uint64_t now_us)
{
	if (!count || count > queue->sent)
		return;
	size_t size = size_of_items(queue->items + queue->kept_size, queue->size, count);
	queue->kept_size += size;
	queue->kept_count += count;
	queue->size -= size;
	queue->first_sequence += count;
	queue->count -= count;
	queue->sent -= count;
	queue->position -= min(queue->position, count);
	queue->waiting_since_us = now_us;
	if (queue->kept_size > 2 * KEPT_BYTES_MIN)
		forget_oldest(queue);
}

void send_queue_seek(struct send_queue *queue, uint16_t sequence)
{
	int distance = distance16(sequence, queue->first_sequence);
	if (distance >= 0) {
		/* This run may have logged what only an earlier one was sent. */
		queue->sent = queue->count;
		send_queue_acknowledge(queue, (unsigned)distance, 0);
		return;
	}
	unsigned count = (unsigned)min((unsigned)-distance, queue->kept_count);
	size_t still_kept =
		size_of_items(queue->items, queue->kept_size, queue->kept_count - count);
	queue->size += queue->kept_size - still_kept;
	queue->kept_size = still_kept;
	queue->kept_count -= count;
	queue->count += count;
	queue->sent += count;
}

void send_queue_clear(struct send_queue *queue)
{
	queue->count = queue->kept_count = queue->sent = queue->position = 0;
	queue->size = queue->kept_size = 0;
}

bool send_queue_has_only(const struct send_queue *queue, uint8_t kind)
{
	struct reader reader = items_from(queue, 0);
	for (struct part item; read_part(&reader, &item);)
		if (item.kind != kind)
			return false;
	return true;
}

void send_queue_begin_pass(struct send_queue *queue, const struct link *link, bool can_wait,
			   uint64_t now_us)
{
	bool overdue = now_us - queue->waiting_since_us > 2 * link_timeout_us(link);
	if (overdue || !queue->sent)
		queue->waiting_since_us = now_us;
	bool fits = queue->size + PART_OVERHEAD_BYTES <= PARTS_BYTES_MAX;
	queue->position = (fits && !can_wait) || overdue || link_is_lossy(link) ? 0 : queue->sent;
}

void send_queue_write(struct send_queue *queue, struct writer *parts, enum part_kind kind,
		      unsigned limit)
{
	assert(queue->position <= queue->count && queue->sent <= queue->count);
	struct reader reader = items_from(queue, queue->position);
	struct bytes items = {reader.at, 0};
	uint16_t sequence = (uint16_t)(queue->first_sequence + queue->position);
	for (struct part item; queue->position < limit && read_part(&reader, &item);) {
		size_t size = (size_t)(reader.at - items.data);
		if (size + PART_OVERHEAD_BYTES > writer_left(parts))
			break;
		items.size = size;
		queue->position++;
	}
	if (!items.size)
		return;
	queue->sent = (unsigned)max(queue->sent, queue->position);
	write_part_head(parts, kind, sizeof sequence + items.size);
	write_u16(parts, sequence);
	write_bytes(parts, items.data, items.size);
}
