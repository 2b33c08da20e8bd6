/* The sending side of a stream. */
#include "protocol/mail_stream.h"

enum { PIECE_HEAD_BYTES = 9, REMINDER_MS = 500 };

static bool write_piece(struct writer *items, enum channel channel, uint32_t number,
			const struct letter *letter, uint32_t index)
{
	size_t offset = (size_t)index * PIECE_BYTES;
	size_t size = min(letter->size - offset, PIECE_BYTES);
	if (part_bytes(PIECE_HEAD_BYTES + size) > writer_left(items))
		return false;
	write_part_head(items, MAIL_PIECE + channel, PIECE_HEAD_BYTES + size);
	write_u32(items, number);
	write_u32(items, letter->size);
	write_u8(items, (uint8_t)index);
	write_bytes(items, letter->bytes + offset, size);
	return true;
}

/* The first piece is repeated even if it has arrived: the receipt that frees it may be lost. */
static uint32_t ms_until_due(const struct mail_out *out, uint32_t number,
			     const struct mail_round *round)
{
	uint32_t slot = number % MAIL_WINDOW;
	bool arrived = bit_test(out->arrived, slot);
	if (arrived && number != out->next)
		return UINT32_MAX;
	if (!bit_test(out->sent, slot))
		return 0;
	uint32_t wait_ms = round->timeout_ms + (arrived ? REMINDER_MS : 0);
	return wait_ms - (uint32_t)min((uint16_t)(round->now_ms - out->sent_ms[slot]), wait_ms);
}

static void note_sent(struct mail_out *out, uint32_t number, uint16_t now_ms)
{
	bit_set(out->sent, number % MAIL_WINDOW);
	out->sent_ms[number % MAIL_WINDOW] = now_ms;
	if (number - out->next >= out->sent_end - out->next)
		out->sent_end = number + 1;
}

void mail_out_write(struct mail_out *out, enum channel channel, bool large,
		    struct mail_round *round)
{
	uint32_t offset = 0;
	for (uint32_t i = 0; i < out->queue.count && offset < MAIL_WINDOW; i++) {
		const struct letter *letter = queue_at(&out->queue, i);
		uint32_t pieces = letter_pieces(letter->size);
		uint32_t end = (pieces > 1) == large ? min(pieces, MAIL_WINDOW - offset) : 0;
		for (uint32_t index = 0; index < end; index++) {
			uint32_t number = out->next + offset + index;
			uint32_t wait_ms = ms_until_due(out, number, round);
			if (!wait_ms) {
				if (!round->may_send ||
				    !write_piece(round->items, channel, number, letter, index)) {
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

static void drop_first(struct mail_out *out, struct mail_store *store)
{
	uint32_t size = queue_at(&out->queue, 0)->size;
	for (uint32_t left = letter_pieces(size); left--; out->next++) {
		bit_clear(out->sent, out->next % MAIL_WINDOW);
		bit_clear(out->arrived, out->next % MAIL_WINDOW);
	}
	out->bytes_done += size + LETTER_OVERHEAD_BYTES;
	queue_pop(&out->queue, store);
}

bool mail_out_take_receipt(struct mail_out *out, struct mail_store *store, struct reader *body,
			   bool newest)
{
	uint32_t next = read_u32(body);
	struct bytes bits = read_rest(body);
	if (body->failed || (!newest && (int32_t)(next - out->next) < 0))
		return true;
	if (next - out->next > out->sent_end - out->next)
		return false;
	while (out->queue.count &&
	       letter_pieces(queue_at(&out->queue, 0)->size) <= next - out->next)
		drop_first(out, store);
	for (uint32_t i = 0; i < min(bits.size * 8, out->sent_end - next); i++)
		if (bits.data[i / 8] >> i % 8 & 1)
			bit_set(out->arrived, (next + i) % MAIL_WINDOW);
	return true;
}

void mail_out_rewind(struct mail_out *out)
{
	memset(out->sent, 0, sizeof out->sent);
	memset(out->arrived, 0, sizeof out->arrived);
}

void mail_out_restart(struct mail_out *out, struct mail_store *store, bool keeps_sent)
{
	while (!keeps_sent && out->queue.count && (int32_t)(out->sent_end - out->next) > 0)
		drop_first(out, store);
	out->next = out->sent_end = 0;
	mail_out_rewind(out);
}
