#include "client/c/base/reorder_buffer.h"

#include <assert.h>

void reorder_buffer_init(struct reorder_buffer *buffer)
{
	buffer->count = 0;
	for (unsigned i = 0; i < REORDER_SLOTS; i++)
		buffer->order[i] = (uint16_t)i;
}

static struct range range_at(const struct reorder_buffer *buffer, unsigned position)
{
	return buffer->slots[buffer->order[position]].batch.records;
}

bool reorder_buffer_add(struct reorder_buffer *buffer, uint32_t next_record,
			const struct record_batch *batch, struct bytes data)
{
	struct range records = batch->records;
	unsigned position = 0;
	uint32_t held = next_record;
	for (; position < buffer->count && range_at(buffer, position).first <= records.first;
	     position++) {
		const struct record_batch *other = &buffer->slots[buffer->order[position]].batch;
		if (other->records.first == records.first && other->records.end == records.end &&
		    !memcmp(other->digest, batch->digest, DIGEST_BYTES))
			return false;
		held = (uint32_t)max(held, other->records.end);
	}
	if (position == REORDER_SLOTS)
		return false;
	bool changes_gaps =
		held < records.first || (held < records.end && position < buffer->count);

	buffer->count = (unsigned)min(buffer->count + 1, REORDER_SLOTS);
	uint16_t index = buffer->order[buffer->count - 1];
	memmove(&buffer->order[position + 1], &buffer->order[position],
		(buffer->count - 1 - position) * sizeof *buffer->order);
	buffer->order[position] = index;

	struct reorder_slot *slot = &buffer->slots[index];
	assert(data.size <= sizeof slot->data);
	slot->batch = *batch;
	slot->size = (uint16_t)data.size;
	memcpy(slot->data, data.data, data.size);
	return changes_gaps;
}

struct reorder_slot *reorder_buffer_first(struct reorder_buffer *buffer)
{
	return buffer->count ? &buffer->slots[buffer->order[0]] : NULL;
}

void reorder_buffer_drop_first(struct reorder_buffer *buffer)
{
	assert(buffer->count);
	uint16_t index = buffer->order[0];
	memmove(buffer->order, buffer->order + 1, --buffer->count * sizeof *buffer->order);
	buffer->order[buffer->count] = index;
}

void reorder_buffer_describe(const struct reorder_buffer *buffer, struct receipt *receipt)
{
	uint32_t held = receipt->next;
	for (unsigned i = 0; i < buffer->count && receipt->gap_count < RECEIPT_GAPS_MAX; i++) {
		struct range records = range_at(buffer, i);
		if (records.first > held)
			receipt->gaps[receipt->gap_count++] = (struct range){held, records.first};
		held = (uint32_t)max(held, records.end);
	}
}
