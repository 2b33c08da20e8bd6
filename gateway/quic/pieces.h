/* A message in QUIC datagrams, which may be too small for it: it then goes in two halves. */
#pragma once

#include "gateway/core/gateway.h"
#include "protocol/cursor.h"

/* A piece's first byte is its kind, plus for a half the number that both halves have. */
enum { PIECE_WHOLE = 0, PIECE_FIRST = 0x40, PIECE_SECOND = 0x80, PIECE_NUMBERS = 0x40 };
enum { HALF_BYTES_MAX = GATEWAY_MESSAGE_BYTES_MAX / 2 };

/* The last half that came without its other. */
struct lone_half {
	uint8_t head; /* 0 for none */
	uint16_t size;
	uint8_t data[HALF_BYTES_MAX];
};

/* The message that `piece` completes, in it or in `buffer`. Its data is NULL if there is none. */
struct bytes pieces_join(struct lone_half *lone, struct bytes piece,
			 uint8_t buffer[GATEWAY_MESSAGE_BYTES_MAX]);
