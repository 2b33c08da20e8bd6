/* The bytes of a WebSocket to a gateway (RFC 6455), as far as a client of ours needs them. */
#pragma once

#include "protocol/cursor.h"

enum websocket_opcode { WEBSOCKET_BINARY = 2, WEBSOCKET_CLOSE = 8, WEBSOCKET_PING, WEBSOCKET_PONG };
enum websocket_result { WEBSOCKET_READ, WEBSOCKET_INCOMPLETE, WEBSOCKET_BAD };

struct websocket_frame {
	uint8_t opcode; /* 0 for any fragment, which is as good as lost */
	struct bytes payload;
};

void websocket_write_request(struct writer *stream, const char *url);
void websocket_write_frame(struct writer *stream, enum websocket_opcode opcode,
			   struct bytes payload);

/*
 * Both advance the reader only past what they have read. The answer's key is not checked, which
 * would take SHA-1 and prove less than each datagram's own tag does.
 */
enum websocket_result websocket_read_response(struct reader *stream);
enum websocket_result websocket_read_frame(struct reader *stream, struct websocket_frame *frame);
