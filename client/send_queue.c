#include "client/send_queue.h"

enum { PART_OVERHEAD_BYTES = 3 + sizeof(uint16_t) };

bool send_queue_push(struct send_queue *queue, uint8_t kind, struct bytes head, struct bytes tail)
{
	struct writer writer =
		writer_of(queue->items + queue->size, SEND_QUEUE_BYTES - queue->size);
	write_part_head(&writer, kind, head.size + tail.size);
	write_bytes(&writer, head.data, head.size);
	write_bytes(&writer, tail.data, tail.size);
	if (writer.failed)
		return false;
	queue->size += writer_size(&writer);
	queue->count++;
	return true;
}

static struct reader items_from(const struct send_queue *queue, unsigned index)
{
	struct reader reader = reader_of(queue->items, queue->size);
	for (struct part item; index && read_part(&reader, &item);)
		index--;
	return reader;
}

void send_queue_acknowledge(struct send_queue *queue, unsigned count, uint64_t now_us)
{
	if (!count || count > queue->sent)
		return;
	struct reader rest = items_from(queue, count);
	queue->size = reader_left(&rest);
	memmove(queue->items, rest.at, queue->size);
	queue->first_sequence += count;
	queue->count -= count;
	queue->sent -= count;
	queue->position -= least(queue->position, count);
	queue->waiting_since_us = now_us;
}

void send_queue_begin_pass(struct send_queue *queue, const struct link *link, uint64_t now_us)
{
	bool overdue = now_us - queue->waiting_since_us > 2 * link_timeout_us(link);
	if (overdue || !queue->sent)
		queue->waiting_since_us = now_us;
	bool fits = queue->size + PART_OVERHEAD_BYTES <= PARTS_BYTES_MAX;
	queue->position = fits || overdue || link_is_lossy(link) ? 0 : queue->sent;
}

void send_queue_write(struct send_queue *queue, struct writer *parts, enum part_kind kind,
		      unsigned limit)
{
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
	queue->sent = (unsigned)most(queue->sent, queue->position);
	write_part_head(parts, kind, sizeof sequence + items.size);
	write_u16(parts, sequence);
	write_bytes(parts, items.data, items.size);
}
