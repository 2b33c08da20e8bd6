#include "protocol/mail_letter.h"

#include "protocol/numbers.h"

enum { RING_MIN = 8, LATEST_QUEUE_BYTES = 128 * 1024, LATEST_SEARCH_LETTERS = 64 };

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

bool envelope_read(struct envelope *envelope, struct bytes letter, enum channel channel)
{
	struct reader reader = reader_of(letter.data, letter.size);
	bool latest = channel == CHANNEL_LATEST;
	*envelope = (struct envelope){.to = read_u8(&reader)};
	if (envelope->to == TO_RELAY_VERDICT) {
		envelope->held = read_u32(&reader);
		envelope->approved = read_u8(&reader);
		return !reader.failed && !latest;
	}
	envelope->flags = read_u8(&reader);
	envelope->kind = read_u8(&reader);
	size_t count = envelope->to == TO_SEATS ? read_u16(&reader) : 0;
	envelope->seats = read_bytes(&reader, count * sizeof(uint16_t));
	envelope->data = read_rest(&reader);
	return !reader.failed && envelope->to <= TO_NEARBY &&
	       count <= (latest ? LATEST_ADDRESSEES_MAX : ADDRESSEES_MAX) &&
	       envelope->data.size <= (latest ? LATEST_BYTES_MAX : MAIL_BYTES_MAX) &&
	       seats_ascend(envelope->seats);
}

void postmark_write(struct writer *writer, const struct postmark *postmark)
{
	write_u8(writer, postmark->type);
	write_u16(writer, postmark->sender);
	write_u8(writer, postmark->kind);
	if (postmark->type == POSTMARK_HELD) {
		write_u32(writer, postmark->held);
		write_u8(writer, postmark->channel);
	}
}

bool postmark_read(struct postmark *postmark, struct reader *letter)
{
	*postmark = (struct postmark){.type = read_u8(letter)};
	postmark->sender = read_u16(letter);
	postmark->kind = read_u8(letter);
	if (postmark->type == POSTMARK_HELD) {
		postmark->held = read_u32(letter);
		postmark->channel = read_u8(letter);
	}
	return !letter->failed && postmark->type <= POSTMARK_LOST && postmark->channel < CHANNELS;
}

void *store_take(struct mail_store *store, size_t size)
{
	void *memory = store->take(store->context, size);
	store->used += memory ? size : 0;
	return memory;
}

void store_give(struct mail_store *store, void *memory, size_t size)
{
	if (!memory)
		return;
	store->used -= size;
	store->give(store->context, memory, size);
}

struct letter *letter_new(struct mail_store *store, size_t size)
{
	struct letter *letter = store_take(store, sizeof *letter + size);
	if (letter)
		*letter = (struct letter){.users = 1, .size = (uint32_t)size};
	return letter;
}

void letter_release(struct mail_store *store, struct letter *letter)
{
	if (letter && !--letter->users)
		store_give(store, letter, sizeof *letter + letter->size);
}

static size_t ring_bytes(uint32_t capacity)
{
	return capacity * sizeof(struct letter *);
}

static struct letter **slot_at(struct letter_queue *queue, uint32_t index)
{
	return &queue->ring[(queue->first + index) & (queue->capacity - 1)];
}

bool queue_reserve(struct letter_queue *queue, struct mail_store *store)
{
	if (queue->count < queue->capacity)
		return true;
	uint32_t capacity = (uint32_t)max(2 * (uint64_t)queue->capacity, RING_MIN);
	struct letter **ring = store_take(store, ring_bytes(capacity));
	if (!ring)
		return false;
	for (uint32_t i = 0; i < queue->count; i++)
		ring[i] = queue_at(queue, i);
	store_give(store, queue->ring, ring_bytes(queue->capacity));
	*queue = (struct letter_queue){ring, capacity, 0, queue->count, queue->bytes};
	return true;
}

void queue_push(struct letter_queue *queue, struct letter *letter)
{
	*slot_at(queue, queue->count++) = letter;
	queue->bytes += letter->size + LETTER_OVERHEAD_BYTES;
	letter->users++;
}

static void let_go(struct letter_queue *queue, struct mail_store *store, struct letter *letter)
{
	queue->count--;
	queue->bytes -= letter->size + LETTER_OVERHEAD_BYTES;
	letter_release(store, letter);
}

void queue_pop(struct letter_queue *queue, struct mail_store *store)
{
	let_go(queue, store, queue_at(queue, 0));
	queue->first++;
	if (!queue->count)
		queue_clear(queue, store);
}

void queue_clear(struct letter_queue *queue, struct mail_store *store)
{
	for (uint32_t i = 0; i < queue->count; i++)
		letter_release(store, queue_at(queue, i));
	store_give(store, queue->ring, ring_bytes(queue->capacity));
	*queue = (struct letter_queue){0};
}

static bool remove_outdated(struct letter_queue *queue, struct mail_store *store,
			    const struct letter *letter, size_t key_size)
{
	uint32_t first = queue->count - (uint32_t)min(queue->count, LATEST_SEARCH_LETTERS);
	for (uint32_t i = first; i < queue->count; i++) {
		struct letter *older = queue_at(queue, i);
		if (older->size < key_size || memcmp(older->bytes, letter->bytes, key_size) != 0)
			continue;
		for (; i + 1 < queue->count; i++)
			*slot_at(queue, i) = queue_at(queue, i + 1);
		let_go(queue, store, older);
		return true;
	}
	return false;
}

unsigned queue_put_latest(struct letter_queue *queue, struct mail_store *store,
			  struct letter *letter, size_t key_size)
{
	unsigned lost = remove_outdated(queue, store, letter, key_size);
	for (; queue->count && queue->bytes > LATEST_QUEUE_BYTES; lost++) {
		let_go(queue, store, queue_at(queue, 0));
		queue->first++;
	}
	if (!queue_reserve(queue, store))
		return lost + 1;
	queue_push(queue, letter);
	return lost;
}
