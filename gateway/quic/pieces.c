#include "gateway/quic/pieces.h"

struct bytes pieces_join(struct lone_half *lone, struct bytes piece,
			 uint8_t buffer[GATEWAY_MESSAGE_BYTES_MAX])
{
	struct reader reader = reader_of(piece.data, piece.size);
	uint8_t head = read_u8(&reader), kind = head & ~(PIECE_NUMBERS - 1);
	struct bytes body = read_rest(&reader);
	if (!reader.failed && head == PIECE_WHOLE && body.size <= GATEWAY_MESSAGE_BYTES_MAX)
		return body;
	if ((kind != PIECE_FIRST && kind != PIECE_SECOND) || body.size > HALF_BYTES_MAX)
		return (struct bytes){0};
	if (lone->head != (head ^ PIECE_FIRST ^ PIECE_SECOND)) {
		lone->head = head;
		lone->size = (uint16_t)body.size;
		memcpy(lone->data, body.data, body.size);
		return (struct bytes){0};
	}
	memcpy(buffer + (kind == PIECE_FIRST ? 0 : lone->size), body.data, body.size);
	memcpy(buffer + (kind == PIECE_FIRST ? body.size : 0), lone->data, lone->size);
	lone->head = 0;
	return (struct bytes){buffer, body.size + lone->size};
}
