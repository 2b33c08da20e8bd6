#include "protocol/transfer.h"

#include "protocol/datagram.h"

enum { RECEIPT_HEAD_BYTES = 9, GAP_BYTES = 4, PIECE_HEAD_BYTES = 11 };

void receipt_write(struct writer *parts, const struct receipt *receipt)
{
	uint8_t buffer[RECEIPT_HEAD_BYTES + RECEIPT_GAPS_MAX * GAP_BYTES];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u8(&body, receipt->stream);
	write_u32(&body, receipt->frame);
	write_u32(&body, receipt->next);

	uint32_t position = receipt->next;
	for (unsigned i = 0; i < receipt->gap_count; i++) {
		struct range gap = receipt->gaps[i];
		if (gap.first - position > UINT16_MAX)
			break;
		uint16_t missing = (uint16_t)min(gap.end - gap.first, UINT16_MAX);
		write_u16(&body, (uint16_t)(gap.first - position));
		write_u16(&body, missing);
		position = gap.first + missing;
	}
	write_part(parts, PART_RECEIPT, buffer, writer_size(&body));
}

bool receipt_read(struct receipt *receipt, struct reader *body)
{
	receipt->stream = read_u8(body);
	receipt->frame = read_u32(body);
	receipt->next = read_u32(body);
	receipt->gap_count = 0;

	uint64_t position = receipt->next;
	while (reader_left(body) && receipt->gap_count < RECEIPT_GAPS_MAX) {
		uint64_t first = position + read_u16(body);
		position = first + read_u16(body);
		receipt->gaps[receipt->gap_count++] =
			(struct range){(uint32_t)first, (uint32_t)position};
	}
	return !body->failed && position <= UINT32_MAX;
}

void receipt_describe(struct receipt *receipt, const uint64_t *arrived, uint32_t count)
{
	uint32_t first = receipt->next = bit_find(arrived, 0, count, false);
	for (receipt->gap_count = 0; receipt->gap_count < RECEIPT_GAPS_MAX;) {
		uint32_t end = bit_find(arrived, first, count, true);
		if (end == count)
			return;
		receipt->gaps[receipt->gap_count++] = (struct range){first, end};
		first = bit_find(arrived, end, count, false);
	}
}

static size_t piece_size(size_t total_size, uint32_t index)
{
	return min(total_size - (size_t)index * PIECE_BYTES, PIECE_BYTES);
}

void piece_write(struct writer *parts, enum stream stream, uint32_t frame, struct bytes whole,
		 uint32_t index)
{
	size_t size = piece_size(whole.size, index);
	write_part_head(parts, PART_PIECE, PIECE_HEAD_BYTES + size);
	write_u8(parts, stream);
	write_u32(parts, frame);
	write_u32(parts, (uint32_t)whole.size);
	write_u16(parts, (uint16_t)index);
	write_bytes(parts, whole.data + (size_t)index * PIECE_BYTES, size);
}

bool piece_read(struct piece *piece, struct reader *body)
{
	piece->stream = read_u8(body);
	piece->frame = read_u32(body);
	piece->total_size = read_u32(body);
	piece->index = read_u16(body);
	piece->data = read_rest(body);
	return !body->failed && piece->index < piece_count(piece->total_size) &&
	       piece->data.size == piece_size(piece->total_size, piece->index);
}
