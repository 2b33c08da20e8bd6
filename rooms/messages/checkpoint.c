/*
 * The messages in a checkpoint. A handover holds all queues, as one text that is cut into parts.
 * Any other checkpoint holds only a mark, which tells whoever starts from it that the messages are
 * lost, and whether their senders know of all that may have been among them.
 */
#include "rooms/messages/internal.h"

enum {
	SAVED_LOST = CHECKPOINT_MESSAGES,
	SAVED_TEXT_SIZE,
	SAVED_TEXT,
	SAVED_RECOVERY_STATE,
	SAVED_SENDERS_KNOW, /* in place of SAVED_LOST */
};

enum { QUEUES_LOSS_PENDING = 1, QUEUES_RECOVERING = 2, QUEUES_ASSUME_NO_LOSS = 4 };

enum {
	CUT_BYTES = 32767,
	/* Other parts may follow, and sealing the checkpoint needs space too. */
	SPARE_BYTES = 1024,
	TEXT_BYTES_MAX = 64 * 1024 * 1024,
};

static uint32_t clear_marks(const struct room *room)
{
	uint32_t places = 0;
	for_each_seat (seat, room) {
		const struct seat_queues *queues = queues_of(room, seat);
		for (unsigned channel = 0; queues && channel < RELIABLE_CHANNELS; channel++) {
			const struct message_queue *queue = &queues->end.out[channel].queue;
			for (uint32_t i = 0; i < queue->count; i++)
				queue_at(queue, i)->mark = 0;
			places += queue->count;
		}
	}
	return places;
}

/* A message is written out where it first stands, and is named by its number after that. */
static void save_sender(struct writer *text, const struct message_sender *out, uint32_t *written)
{
	write_u32(text, out->next);
	write_u32(text, out->sent_end);
	write_u32(text, out->queue.count);
	for (uint32_t i = 0; i < out->queue.count; i++) {
		struct shared_message *message = queue_at(&out->queue, i);
		write_u32(text, message->mark);
		if (message->mark)
			continue;
		message->mark = ++*written;
		write_u32(text, message->size);
		write_bytes(text, message->bytes, message->size);
	}
}

/* The sender still has its messages, so only those that an authority has seen need to move. */
static void save_receiver(struct writer *text, const struct message_receiver *in)
{
	uint64_t processed[MESSAGE_WINDOW_WORDS];
	memcpy(processed, in->arrived, sizeof processed);
	for (const struct reassembly *reassembly = in->oldest; reassembly;
	     reassembly = reassembly->later)
		for (uint32_t number = reassembly->first;
		     number - reassembly->first < message_pieces(reassembly->size) &&
		     number - in->next < MESSAGE_WINDOW;
		     number++)
			bit_clear(processed, number % MESSAGE_WINDOW);
	write_u32(text, in->next);
	write_bytes(text, processed, sizeof processed);
	for (const struct reassembly *reassembly = in->oldest; reassembly;
	     reassembly = reassembly->later) {
		if (reassembly->state == FORWARD_NEW)
			continue;
		write_u8(text, reassembly->state);
		write_u32(text, reassembly->first);
		write_u32(text, reassembly->held);
		write_u32(text, reassembly->size);
		write_bytes(text, reassembly->bytes, reassembly->size);
	}
	write_u8(text, FORWARD_NEW);
}

static void save_text(const struct room *room, struct writer *text)
{
	uint32_t written = 0;
	write_u32(text, room->messages->era);
	write_u32(text, room->messages->held_serial);
	write_u32(text, clear_marks(room));
	for_each_seat (seat, room) {
		struct seat_queues *queues = queues_of(room, seat);
		if (!queues)
			continue;
		write_u16(text, seat->number);
		write_u64(text, queues->session);
		write_u32(text, queues->end.edition);
		write_u8(text, queues->confirmed);
		write_u8(text, queues->closed);
		write_u8(text, (queues->loss_pending ? QUEUES_LOSS_PENDING : 0) |
				       (queues->end.recovering ? QUEUES_RECOVERING : 0) |
				       (queues->assumes_no_loss ? QUEUES_ASSUME_NO_LOSS : 0));
		for (unsigned channel = 0; channel < CHANNELS; channel++)
			save_receiver(text, receiver_of(queues, channel));
		for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
			save_sender(text, &queues->end.out[channel], &written);
	}
}

/* The text is written far enough ahead for the parts' heads to fit in as it is moved back. */
static bool save_all_queues(const struct room *room, struct writer *body)
{
	size_t gap = part_bytes(sizeof(uint32_t)) + 3 * (writer_left(body) / CUT_BYTES + 1);
	if (writer_left(body) < gap + SPARE_BYTES)
		return false;
	struct writer text = writer_of(body->at + gap,
				       min(writer_left(body) - gap - SPARE_BYTES, TEXT_BYTES_MAX));
	save_text(room, &text);
	if (text.failed)
		return false;
	write_part(body, SAVED_TEXT_SIZE, &(uint32_t){(uint32_t)writer_size(&text)},
		   sizeof(uint32_t));
	for (const uint8_t *from = text.start; from < text.at;) {
		size_t size = min((size_t)(text.at - from), CUT_BYTES);
		write_part_head(body, SAVED_TEXT, size);
		memmove(body->at, from, size);
		body->at += size;
		from += size;
	}
	return true;
}

/* All of it or nothing. */
static bool save_all(const struct room *room, struct writer *body)
{
	uint8_t buffer[2 + SEATS_MAX * (sizeof(uint16_t) + sizeof(uint32_t))];
	struct writer part = writer_of(buffer, sizeof buffer), tried = *body;
	recovery_save(room, &part);
	write_part(&tried, SAVED_RECOVERY_STATE, buffer, writer_size(&part));
	if (tried.failed || !save_all_queues(room, &tried))
		return false;
	*body = tried;
	return true;
}

void messages_save(const struct room *room, struct writer *body, bool handover)
{
	if (!handover || (room->messages && !save_all(room, body)))
		write_part_head(body, recovery_senders_know(room) ? SAVED_SENDERS_KNOW : SAVED_LOST,
				0);
}

struct loading {
	struct room *room;
	struct reader text;
	struct shared_message **messages;
	uint32_t message_count, places;
};

/* The caller becomes one of its users. */
static struct shared_message *load_message(struct loading *loading)
{
	uint32_t mark = read_u32(&loading->text);
	if (mark) {
		if (mark > loading->message_count)
			return NULL;
		loading->messages[mark - 1]->users++;
		return loading->messages[mark - 1];
	}
	struct bytes bytes = read_bytes(&loading->text, read_u32(&loading->text));
	if (!bytes.size || bytes.size > MESSAGE_BYTES_MAX ||
	    loading->message_count == loading->places)
		return NULL;
	struct shared_message *message =
		message_new(&loading->room->messages->outgoing, bytes.size);
	if (message) {
		memcpy(message->bytes, bytes.data, bytes.size);
		loading->messages[loading->message_count++] = message;
	}
	return message;
}

static bool load_sender(struct loading *loading, struct message_sender *out)
{
	struct message_store *store = &loading->room->messages->outgoing;
	out->next = read_u32(&loading->text);
	out->sent_end = read_u32(&loading->text);
	for (uint32_t left = read_u32(&loading->text); left--;) {
		struct shared_message *message =
			queue_reserve(&out->queue, store) ? load_message(loading) : NULL;
		if (!message)
			return false;
		queue_push(&out->queue, message);
		message_release(store, message);
	}
	return out->sent_end - out->next <= MESSAGE_WINDOW;
}

static bool load_receiver(struct loading *loading, struct seat_queues *queues, enum channel channel)
{
	struct reader *text = &loading->text;
	struct message_receiver *in = receiver_of(queues, channel);
	uint32_t end = in->next = read_u32(text);
	read_into(text, in->arrived, sizeof in->arrived);
	for (uint8_t state; (state = read_u8(text)) != FORWARD_NEW;) {
		uint32_t first = read_u32(text), held = read_u32(text);
		struct reassembly *reassembly =
			message_receiver_put(in, &loading->room->messages->arrivals, first,
					     read_bytes(text, read_u32(text)));
		if (!reassembly || state > FORWARD_REFUSED)
			return false;
		reassembly->state = state;
		reassembly->held = held;
		end = first + message_pieces(reassembly->size);
	}
	if (channel == CHANNEL_LATEST)
		queues->held_latest_end = end;
	return true;
}

static bool load_queues(struct loading *loading)
{
	struct room *room = loading->room;
	struct reader *text = &loading->text;
	uint16_t number = read_u16(text);
	struct seat_queues *queues = number < room->seat_count && !room->messages->queues[number]
					     ? queues_open(room, &room->seats[number])
					     : NULL;
	if (!queues)
		return false;
	queues->session = read_u64(text);
	queues->end.edition = read_u32(text);
	queues->confirmed = read_u8(text);
	queues->closed = read_u8(text);
	uint8_t flags = read_u8(text);
	queues->loss_pending = flags & QUEUES_LOSS_PENDING;
	queues->end.recovering = flags & QUEUES_RECOVERING;
	queues->assumes_no_loss = flags & QUEUES_ASSUME_NO_LOSS;
	queues->forward_at_us = 0;
	bit_set(room->messages->busy, number);
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		if (!load_receiver(loading, queues, channel))
			return false;
	return load_sender(loading, &queues->end.out[CHANNEL_ORDERED]) &&
	       load_sender(loading, &queues->end.out[CHANNEL_UNORDERED]);
}

static bool load_text(struct room *room, struct bytes text)
{
	struct loading loading = {.room = room, .text = reader_of(text.data, text.size)};
	room->messages->era = read_u32(&loading.text);
	room->messages->held_serial = read_u32(&loading.text);
	loading.places = read_u32(&loading.text);
	size_t table_bytes = loading.places * sizeof(struct shared_message *);
	loading.messages =
		loading.places <= text.size ? scratch_alloc(room->engine, table_bytes) : NULL;
	bool good = loading.messages != NULL;
	while (good && reader_left(&loading.text))
		good = load_queues(&loading);
	scratch_free(room->engine, loading.messages, table_bytes);
	return good && !loading.text.failed;
}

static bool gather_text(struct room *room, struct bytes cut)
{
	struct writer *incoming = &room->messages->incoming;
	if (!incoming->start || cut.size > writer_left(incoming))
		return false;
	write_bytes(incoming, cut.data, cut.size);
	if (writer_left(incoming))
		return true;
	bool good = load_text(room, writer_bytes(incoming));
	scratch_free(room->engine, incoming->start, writer_size(incoming));
	*incoming = (struct writer){0};
	return good;
}

bool messages_load(struct room *room, struct part *part)
{
	if (part->kind < SAVED_LOST || part->kind > SAVED_SENDERS_KNOW)
		return true;
	struct messages *messages = messages_open(room);
	if (!messages)
		return false;
	if (part->kind == SAVED_LOST || part->kind == SAVED_SENDERS_KNOW) {
		recovery_begin(room, part->kind == SAVED_SENDERS_KNOW);
		return true;
	}
	if (part->kind == SAVED_RECOVERY_STATE)
		return recovery_load(room, &part->body);
	if (part->kind == SAVED_TEXT)
		return gather_text(room, read_rest(&part->body));
	uint32_t size = read_u32(&part->body);
	void *memory = size && size <= TEXT_BYTES_MAX && !messages->incoming.start
			       ? scratch_alloc(room->engine, size)
			       : NULL;
	if (memory)
		messages->incoming = writer_of(memory, size);
	return memory != NULL;
}
