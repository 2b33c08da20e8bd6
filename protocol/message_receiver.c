/* The receiving side of a stream. An arrived piece that is in no reassembly is processed. */
#include "protocol/message_stream.h"

#include <assert.h>

bool message_piece_read(struct message_piece *piece, struct reader *body)
{
	piece->number = read_u32(body);
	piece->message_size = read_u32(body);
	piece->index = read_u8(body);
	piece->data = read_rest(body);
	size_t offset = (size_t)piece->index * PIECE_BYTES;
	return !body->failed && piece->message_size <= MESSAGE_BYTES_MAX &&
	       offset < piece->message_size &&
	       piece->data.size == min(piece->message_size - offset, PIECE_BYTES);
}

static bool has_arrived(const struct message_receiver *in, uint32_t offset)
{
	return offset < MESSAGE_WINDOW &&
	       bit_test(in->arrived, (in->next + offset) % MESSAGE_WINDOW);
}

/* Messages may not overlap, so the window also bounds what a lying peer can make us keep. */
static struct reassembly *find_or_begin(struct message_receiver *in, struct message_store *store,
					uint32_t first, uint32_t size, bool may_begin)
{
	uint32_t offset = first - in->next, pieces = message_pieces(size);
	struct reassembly **link = &in->oldest;
	if (offset >= MESSAGE_WINDOW)
		return NULL;
	while (*link && (*link)->first - in->next + message_pieces((*link)->size) <= offset)
		link = &(*link)->later;
	if (*link && (*link)->first == first)
		return (*link)->size == size ? *link : NULL;
	if (!may_begin || (*link && (*link)->first - in->next < offset + pieces))
		return NULL;
	for (uint32_t i = 0; i < pieces; i++)
		if (has_arrived(in, offset + i))
			return NULL;

	struct reassembly *reassembly = store_take(store, sizeof *reassembly + size);
	if (reassembly) {
		*reassembly = (struct reassembly){
			.later = *link, .first = first, .size = size, .missing = pieces};
		*link = reassembly;
	}
	return reassembly;
}

void message_receiver_take(struct message_receiver *in, struct message_store *store,
			   const struct message_piece *piece, bool may_begin)
{
	uint32_t offset = piece->number - in->next;
	if (offset >= MESSAGE_WINDOW || has_arrived(in, offset))
		return;
	struct reassembly *reassembly = find_or_begin(in, store, piece->number - piece->index,
						      piece->message_size, may_begin);
	if (!reassembly)
		return;
	memcpy(reassembly->bytes + (size_t)piece->index * PIECE_BYTES, piece->data.data,
	       piece->data.size);
	reassembly->missing--;
	bit_set(in->arrived, piece->number % MESSAGE_WINDOW);
}

struct reassembly *message_receiver_put(struct message_receiver *in, struct message_store *store,
					uint32_t first, struct bytes message)
{
	if (!message.size || message.size > MESSAGE_BYTES_MAX ||
	    first - in->next > MESSAGE_WINDOW - message_pieces((uint32_t)message.size))
		return NULL;
	struct reassembly *reassembly =
		find_or_begin(in, store, first, (uint32_t)message.size, true);
	if (!reassembly)
		return NULL;
	memcpy(reassembly->bytes, message.data, message.size);
	for (uint32_t i = 0; i < message_pieces(reassembly->size); i++)
		bit_set(in->arrived, (first + i) % MESSAGE_WINDOW);
	reassembly->missing = 0;
	return reassembly;
}

void message_receiver_remove(struct message_receiver *in, struct reassembly *reassembly)
{
	assert(!reassembly->missing);
	struct reassembly **link = &in->oldest;
	while (*link != reassembly)
		link = &(*link)->later;
	*link = reassembly->later;
	while (has_arrived(in, 0) && !(in->oldest && in->oldest->first == in->next))
		bit_clear(in->arrived, in->next++ % MESSAGE_WINDOW);
}

void reassembly_free(struct message_store *store, struct reassembly *reassembly)
{
	if (reassembly)
		store_give(store, reassembly, sizeof *reassembly + reassembly->size);
}

void message_receiver_clear(struct message_receiver *in, struct message_store *store)
{
	while (in->oldest) {
		struct reassembly *reassembly = in->oldest;
		in->oldest = reassembly->later;
		reassembly_free(store, reassembly);
	}
	*in = (struct message_receiver){0};
}

bool message_receiver_write_receipt(const struct message_receiver *in, enum channel channel,
				    struct writer *items)
{
	uint8_t bits[MESSAGE_WINDOW / 8] = {0};
	size_t size = 0;
	for (uint32_t slot = 0;
	     (slot = bit_find(in->arrived, slot, MESSAGE_WINDOW, true)) < MESSAGE_WINDOW; slot++) {
		uint32_t offset = (slot - in->next) % MESSAGE_WINDOW;
		bits[offset / 8] |= (uint8_t)(1 << offset % 8);
		size = max(size, offset / 8 + 1);
	}
	if (part_bytes(sizeof in->next + size) > writer_left(items))
		return false;
	write_part_head(items, MAIL_RECEIPT + channel, sizeof in->next + size);
	write_u32(items, in->next);
	write_bytes(items, bits, size);
	return true;
}
