/* The receiving side of a stream. A piece that has arrived and is in no parcel is dealt with. */
#include "protocol/mail_stream.h"

bool mail_piece_read(struct mail_piece *piece, struct reader *body)
{
	piece->number = read_u32(body);
	piece->letter_size = read_u32(body);
	piece->index = read_u8(body);
	piece->data = read_rest(body);
	size_t offset = (size_t)piece->index * PIECE_BYTES;
	return !body->failed && piece->letter_size <= LETTER_BYTES_MAX &&
	       offset < piece->letter_size &&
	       piece->data.size == min(piece->letter_size - offset, PIECE_BYTES);
}

static bool has_arrived(const struct mail_in *in, uint32_t offset)
{
	return offset < MAIL_WINDOW && bit_test(in->arrived, (in->next + offset) % MAIL_WINDOW);
}

/* Letters may not overlap, so the window also bounds what a lying peer can make us keep. */
static struct parcel_in *find_or_begin(struct mail_in *in, struct mail_store *store, uint32_t first,
				       uint32_t size, bool may_begin)
{
	uint32_t offset = first - in->next, pieces = letter_pieces(size);
	struct parcel_in **link = &in->oldest;
	if (offset >= MAIL_WINDOW)
		return NULL;
	while (*link && (*link)->first - in->next + letter_pieces((*link)->size) <= offset)
		link = &(*link)->later;
	if (*link && (*link)->first == first)
		return (*link)->size == size ? *link : NULL;
	if (!may_begin || (*link && (*link)->first - in->next < offset + pieces))
		return NULL;
	for (uint32_t i = 0; i < pieces; i++)
		if (has_arrived(in, offset + i))
			return NULL;

	struct parcel_in *parcel = store_take(store, sizeof *parcel + size);
	if (parcel) {
		*parcel = (struct parcel_in){
			.later = *link, .first = first, .size = size, .missing = pieces};
		*link = parcel;
	}
	return parcel;
}

void mail_in_take(struct mail_in *in, struct mail_store *store, const struct mail_piece *piece,
		  bool may_begin)
{
	uint32_t offset = piece->number - in->next;
	if (offset >= MAIL_WINDOW || has_arrived(in, offset))
		return;
	struct parcel_in *parcel = find_or_begin(in, store, piece->number - piece->index,
						 piece->letter_size, may_begin);
	if (!parcel)
		return;
	memcpy(parcel->bytes + (size_t)piece->index * PIECE_BYTES, piece->data.data,
	       piece->data.size);
	parcel->missing--;
	bit_set(in->arrived, piece->number % MAIL_WINDOW);
}

struct parcel_in *mail_in_put(struct mail_in *in, struct mail_store *store, uint32_t first,
			      struct bytes letter)
{
	if (!letter.size || letter.size > LETTER_BYTES_MAX ||
	    first - in->next > MAIL_WINDOW - letter_pieces((uint32_t)letter.size))
		return NULL;
	struct parcel_in *parcel = find_or_begin(in, store, first, (uint32_t)letter.size, true);
	if (!parcel)
		return NULL;
	memcpy(parcel->bytes, letter.data, letter.size);
	for (uint32_t i = 0; i < letter_pieces(parcel->size); i++)
		bit_set(in->arrived, (first + i) % MAIL_WINDOW);
	parcel->missing = 0;
	return parcel;
}

void mail_in_remove(struct mail_in *in, struct parcel_in *parcel)
{
	struct parcel_in **link = &in->oldest;
	while (*link != parcel)
		link = &(*link)->later;
	*link = parcel->later;
	while (has_arrived(in, 0) && !(in->oldest && in->oldest->first == in->next))
		bit_clear(in->arrived, in->next++ % MAIL_WINDOW);
}

void parcel_in_free(struct mail_store *store, struct parcel_in *parcel)
{
	if (parcel)
		store_give(store, parcel, sizeof *parcel + parcel->size);
}

void mail_in_clear(struct mail_in *in, struct mail_store *store)
{
	while (in->oldest) {
		struct parcel_in *parcel = in->oldest;
		in->oldest = parcel->later;
		parcel_in_free(store, parcel);
	}
	*in = (struct mail_in){0};
}

bool mail_in_write_receipt(const struct mail_in *in, enum channel channel, struct writer *items)
{
	uint8_t bits[MAIL_WINDOW / 8] = {0};
	size_t size = 0;
	for (uint32_t slot = 0;
	     (slot = bit_find(in->arrived, slot, MAIL_WINDOW, true)) < MAIL_WINDOW; slot++) {
		uint32_t offset = (slot - in->next) % MAIL_WINDOW;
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
