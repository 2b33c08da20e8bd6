#include "protocol/message.h"

#include <assert.h>

#include "protocol/numbers.h"

enum { RING_MIN = 8, LATEST_QUEUE_BYTES = 128 * 1024, LATEST_SEARCH_MESSAGES = 64 };

static bool seats_ascend(struct bytes seats)
{
	struct reader reader = reader_of(seats.data, seats.size);
	for (int before = -1; reader_left(&reader);) {
		int seat = read_u16(&reader);
		if (seat <= before)
			return false;
		before = seat;
	}
	return true;
}

bool send_header_read(struct send_header *send_header, struct bytes message, enum channel channel)
{
	struct reader reader = reader_of(message.data, message.size);
	bool latest = channel == CHANNEL_LATEST;
	*send_header = (struct send_header){.to = read_u8(&reader)};
	if (send_header->to == TO_RELAY_VERDICT) {
		send_header->held = read_u32(&reader);
		send_header->approved = read_u8(&reader);
		return !reader.failed && !latest;
	}
	send_header->flags = read_u8(&reader);
	send_header->kind = read_u8(&reader);
	size_t count = send_header->to == TO_SEATS ? read_u16(&reader) : 0;
	send_header->seats = read_bytes(&reader, count * sizeof(uint16_t));
	send_header->number = read_bytes(
		&reader, latest && send_header->flags & SEND_NUMBERED ? MESSAGE_NUMBER_BYTES : 0);
	send_header->data = read_rest(&reader);
	return !reader.failed && send_header->to <= TO_NEARBY &&
	       count <= (latest ? LATEST_ADDRESSEES_MAX : ADDRESSEES_MAX) &&
	       send_header->data.size <= (latest ? LATEST_BYTES_MAX : MESSAGE_DATA_BYTES_MAX) &&
	       seats_ascend(send_header->seats);
}

void delivery_header_write(struct writer *writer, const struct delivery_header *delivery_header)
{
	write_u8(writer, delivery_header->type);
	write_u16(writer, delivery_header->sender);
	write_u8(writer, delivery_header->kind);
	if (delivery_header->type == DELIVERY_HELD) {
		write_u32(writer, delivery_header->held);
		write_u8(writer, delivery_header->channel);
	}
}

bool delivery_header_read(struct delivery_header *delivery_header, struct reader *message)
{
	*delivery_header = (struct delivery_header){.type = read_u8(message)};
	delivery_header->sender = read_u16(message);
	delivery_header->kind = read_u8(message);
	if (delivery_header->type == DELIVERY_HELD) {
		delivery_header->held = read_u32(message);
		delivery_header->channel = read_u8(message);
	}
	return !message->failed && delivery_header->type <= DELIVERY_NUMBERED &&
	       delivery_header->channel < CHANNELS;
}

void *store_take(struct message_store *store, size_t size)
{
	void *memory = store->take(store->context, size);
	store->used += memory ? size : 0;
	return memory;
}

void store_give(struct message_store *store, void *memory, size_t size)
{
	if (!memory)
		return;
	assert(store->used >= size);
	store->used -= size;
	store->give(store->context, memory, size);
}

struct shared_message *message_new(struct message_store *store, size_t size)
{
	struct shared_message *message = store_take(store, sizeof *message + size);
	if (message)
		*message = (struct shared_message){.users = 1, .size = (uint32_t)size};
	return message;
}

void message_release(struct message_store *store, struct shared_message *message)
{
	assert(!message || message->users);
	if (message && !--message->users)
		store_give(store, message, sizeof *message + message->size);
}

static size_t ring_bytes(uint32_t capacity)
{
	return capacity * sizeof(struct shared_message *);
}

static struct shared_message **slot_at(struct message_queue *queue, uint32_t index)
{
	return &queue->ring[(queue->first + index) & (queue->capacity - 1)];
}

bool queue_reserve(struct message_queue *queue, struct message_store *store)
{
	if (queue->count < queue->capacity)
		return true;
	uint32_t capacity = (uint32_t)max(2 * (uint64_t)queue->capacity, RING_MIN);
	struct shared_message **ring = store_take(store, ring_bytes(capacity));
	if (!ring)
		return false;
	for (uint32_t i = 0; i < queue->count; i++)
		ring[i] = queue_at(queue, i);
	store_give(store, queue->ring, ring_bytes(queue->capacity));
	*queue = (struct message_queue){ring, capacity, 0, queue->count, queue->bytes};
	return true;
}

void queue_push(struct message_queue *queue, struct shared_message *message)
{
	assert(queue->count < queue->capacity);
	*slot_at(queue, queue->count++) = message;
	queue->bytes += message->size + MESSAGE_OVERHEAD_BYTES;
	message->users++;
}

static void release_slot(struct message_queue *queue, struct message_store *store,
			 struct shared_message *message)
{
	queue->count--;
	queue->bytes -= message->size + MESSAGE_OVERHEAD_BYTES;
	message_release(store, message);
}

void queue_pop(struct message_queue *queue, struct message_store *store)
{
	assert(queue->count);
	release_slot(queue, store, queue_at(queue, 0));
	queue->first++;
	if (!queue->count)
		queue_clear(queue, store);
}

void queue_clear(struct message_queue *queue, struct message_store *store)
{
	for (uint32_t i = 0; i < queue->count; i++)
		message_release(store, queue_at(queue, i));
	store_give(store, queue->ring, ring_bytes(queue->capacity));
	*queue = (struct message_queue){0};
}

static bool remove_outdated(struct message_queue *queue, struct message_store *store,
			    const struct shared_message *message, size_t key_size)
{
	uint32_t first = queue->count - (uint32_t)min(queue->count, LATEST_SEARCH_MESSAGES);
	for (uint32_t i = first; i < queue->count; i++) {
		struct shared_message *older = queue_at(queue, i);
		if (older->size < key_size || memcmp(older->bytes, message->bytes, key_size) != 0)
			continue;
		for (; i + 1 < queue->count; i++)
			*slot_at(queue, i) = queue_at(queue, i + 1);
		release_slot(queue, store, older);
		return true;
	}
	return false;
}

unsigned queue_put_latest(struct message_queue *queue, struct message_store *store,
			  struct shared_message *message, size_t key_size)
{
	unsigned lost = remove_outdated(queue, store, message, key_size);
	for (; queue->count && queue->bytes > LATEST_QUEUE_BYTES; lost++) {
		release_slot(queue, store, queue_at(queue, 0));
		queue->first++;
	}
	if (!queue_reserve(queue, store))
		return lost + 1;
	queue_push(queue, message);
	return lost;
}
