#include "client/c/base/reorder_buffer.h"

void backlog_init(struct backlog *backlog)
{
	backlog->count = 0;
	for (unsigned i = 0; i < BACKLOG_SLOTS; i++)
		backlog->order[i] = (uint16_t)i;
}

static struct range range_at(const struct backlog *backlog, unsigned position)
{
	return backlog->slots[backlog->order[position]].delivery.records;
}

bool backlog_add(struct backlog *backlog, uint32_t next_record, const struct delivery *delivery,
		 struct bytes data)
{
	struct range records = delivery->records;
	unsigned position = 0;
	uint32_t held = next_record;
	for (; position < backlog->count && range_at(backlog, position).first <= records.first;
	     position++) {
		const struct delivery *other = &backlog->slots[backlog->order[position]].delivery;
		if (other->records.first == records.first && other->records.end == records.end &&
		    !memcmp(other->digest, delivery->digest, DIGEST_BYTES))
			return false;
		held = (uint32_t)max(held, other->records.end);
	}
	if (position == BACKLOG_SLOTS)
		return false;
	bool changes_gaps =
		held < records.first || (held < records.end && position < backlog->count);

	backlog->count = (unsigned)min(backlog->count + 1, BACKLOG_SLOTS);
	uint16_t index = backlog->order[backlog->count - 1];
	memmove(&backlog->order[position + 1], &backlog->order[position],
		(backlog->count - 1 - position) * sizeof *backlog->order);
	backlog->order[position] = index;

	struct backlog_slot *slot = &backlog->slots[index];
	slot->delivery = *delivery;
	slot->size = (uint16_t)data.size;
	memcpy(slot->data, data.data, data.size);
	return changes_gaps;
}

struct backlog_slot *backlog_first(struct backlog *backlog)
{
	return backlog->count ? &backlog->slots[backlog->order[0]] : NULL;
}

void backlog_drop_first(struct backlog *backlog)
{
	uint16_t index = backlog->order[0];
	memmove(backlog->order, backlog->order + 1, --backlog->count * sizeof *backlog->order);
	backlog->order[backlog->count] = index;
}

void backlog_describe(const struct backlog *backlog, struct receipt *receipt)
{
	uint32_t held = receipt->next;
	for (unsigned i = 0; i < backlog->count && receipt->gap_count < RECEIPT_GAPS_MAX; i++) {
		struct range records = range_at(backlog, i);
		if (records.first > held)
			receipt->gaps[receipt->gap_count++] = (struct range){held, records.first};
		held = (uint32_t)max(held, records.end);
	}
}
