/* The sending side of a stream. */
#include "protocol/message_stream.h"

enum { PIECE_HEAD_BYTES = 9, REMINDER_MS = 500 };

static bool write_piece(struct writer *items, enum channel channel, uint32_t number,
			const struct shared_message *message, uint32_t index)
{
	size_t offset = (size_t)index * PIECE_BYTES;
	size_t size = min(message->size - offset, PIECE_BYTES);
	if (part_bytes(PIECE_HEAD_BYTES + size) > writer_left(items))
		return false;
	write_part_head(items, MAIL_PIECE + channel, PIECE_HEAD_BYTES + size);
	write_u32(items, number);
	write_u32(items, message->size);
	write_u8(items, (uint8_t)index);
	write_bytes(items, message->bytes + offset, size);
	return true;
}

/* The first piece is repeated even if it has arrived: the receipt that frees it may be lost. */
static uint32_t ms_until_due(const struct message_sender *out, uint32_t number,
			     const struct send_round *round)
{
	uint32_t slot = number % MESSAGE_WINDOW;
	bool arrived = bit_test(out->arrived, slot);
	if (arrived && number != out->next)
		return UINT32_MAX;
	if (!bit_test(out->sent, slot))
		return 0;
	uint32_t wait_ms = round->timeout_ms + (arrived ? REMINDER_MS : 0);
	return wait_ms - (uint32_t)min((uint16_t)(round->now_ms - out->sent_ms[slot]), wait_ms);
}

static void note_sent(struct message_sender *out, uint32_t number, uint16_t now_ms)
{
	bit_set(out->sent, number % MESSAGE_WINDOW);
	out->sent_ms[number % MESSAGE_WINDOW] = now_ms;
	if (number - out->next >= out->sent_end - out->next)
		out->sent_end = number + 1;
}

void message_sender_write(struct message_sender *out, enum channel channel, bool large,
			  struct send_round *round)
{
	uint32_t offset = 0;
	for (uint32_t i = 0; i < out->queue.count && offset < MESSAGE_WINDOW; i++) {
		const struct shared_message *message = queue_at(&out->queue, i);
		uint32_t pieces = message_pieces(message->size);
		uint32_t end = (pieces > 1) == large ? min(pieces, MESSAGE_WINDOW - offset) : 0;
		for (uint32_t index = 0; index < end; index++) {
			uint32_t number = out->next + offset + index;
			uint32_t wait_ms = ms_until_due(out, number, round);
			if (!wait_ms) {
				if (!round->may_send ||
				    !write_piece(round->items, channel, number, message, index)) {
					round->left_over = true;
					return;
				}
				note_sent(out, number, round->now_ms);
				wait_ms = round->timeout_ms;
			}
			round->wait_ms = (uint32_t)min(round->wait_ms, wait_ms);
		}
		offset += pieces;
	}
}

static void drop_first(struct message_sender *out, struct message_store *store)
{
	uint32_t size = queue_at(&out->queue, 0)->size;
	for (uint32_t left = message_pieces(size); left--; out->next++) {
		bit_clear(out->sent, out->next % MESSAGE_WINDOW);
		bit_clear(out->arrived, out->next % MESSAGE_WINDOW);
	}
	out->bytes_done += size + MESSAGE_OVERHEAD_BYTES;
	queue_pop(&out->queue, store);
}

bool message_sender_take_receipt(struct message_sender *out, struct message_store *store,
				 struct reader *body, bool newest)
{
	uint32_t next = read_u32(body);
	struct bytes bits = read_rest(body);
	if (body->failed || (!newest && (int32_t)(next - out->next) < 0))
		return true;
	if (next - out->next > out->sent_end - out->next)
		return false;
	while (out->queue.count &&
	       message_pieces(queue_at(&out->queue, 0)->size) <= next - out->next)
		drop_first(out, store);
	for (uint32_t i = 0; i < min(bits.size * 8, out->sent_end - next); i++)
		if (bits.data[i / 8] >> i % 8 & 1)
			bit_set(out->arrived, (next + i) % MESSAGE_WINDOW);
	return true;
}

void message_sender_rewind(struct message_sender *out)
{
	memset(out->sent, 0, sizeof out->sent);
	memset(out->arrived, 0, sizeof out->arrived);
}

void message_sender_restart(struct message_sender *out, struct message_store *store,
			    bool keeps_sent)
{
	while (!keeps_sent && out->queue.count && (int32_t)(out->sent_end - out->next) > 0)
		drop_first(out, store);
	out->next = out->sent_end = 0;
	message_sender_rewind(out);
}
