#include "client/c/base/websocket.h"

#include <sodium.h>

#include "protocol/gateway.h"

enum { FINAL = 0x80, OPCODE_BITS = 0x0f, MASKED = 0x80, LONG_SIZE = 126, MASK_BYTES = 4 };
enum { KEY_NONCE_BYTES = 16, BASE64 = sodium_base64_VARIANT_ORIGINAL };

static void write_text(struct writer *stream, const char *text)
{
	write_bytes(stream, text, strlen(text));
}

void websocket_write_request(struct writer *stream, const char *url)
{
	uint8_t nonce[KEY_NONCE_BYTES];
	char key[sodium_base64_ENCODED_LEN(KEY_NONCE_BYTES, BASE64)];
	const char *host = url + strcspn(url, "/");
	host += strspn(host, "/");
	const char *path = host + strcspn(host, "/?");
	randombytes_buf(nonce, sizeof nonce);
	write_text(stream, *path == '/' ? "GET " : "GET /");
	write_text(stream, path);
	write_text(stream, " HTTP/1.1\r\nHost: ");
	write_bytes(stream, host, (size_t)(path - host));
	write_text(stream,
		   "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
		   "Sec-WebSocket-Protocol: " GATEWAY_SUBPROTOCOL "\r\nSec-WebSocket-Key: ");
	write_text(stream, sodium_bin2base64(key, sizeof key, nonce, sizeof nonce, BASE64));
	write_text(stream, "\r\n\r\n");
}

void websocket_write_frame(struct writer *stream, enum websocket_opcode opcode,
			   struct bytes payload)
{
	uint8_t mask[MASK_BYTES];
	randombytes_buf(mask, sizeof mask);
	write_u8(stream, FINAL | opcode);
	write_u8(stream, MASKED | (payload.size < LONG_SIZE ? (uint8_t)payload.size : LONG_SIZE));
	if (payload.size >= LONG_SIZE) {
		write_u8(stream, (uint8_t)(payload.size >> 8));
		write_u8(stream, (uint8_t)payload.size);
	}
	write_bytes(stream, mask, sizeof mask);
	for (size_t i = 0; i < payload.size; i++)
		write_u8(stream, payload.data[i] ^ mask[i % MASK_BYTES]);
}

enum websocket_result websocket_read_response(struct reader *stream)
{
	static const char UPGRADED[] = "HTTP/1.1 101", END[] = "\r\n\r\n";
	size_t size = reader_left(stream);
	if (size >= strlen(UPGRADED) && memcmp(stream->at, UPGRADED, strlen(UPGRADED)) != 0)
		return WEBSOCKET_BAD;
	for (size_t end = strlen(UPGRADED) + strlen(END); end <= size; end++) {
		if (memcmp(stream->at + end - strlen(END), END, strlen(END)) == 0) {
			read_bytes(stream, end);
			return WEBSOCKET_READ;
		}
	}
	return WEBSOCKET_INCOMPLETE;
}

enum websocket_result websocket_read_frame(struct reader *stream, struct websocket_frame *frame)
{
	struct reader reader = *stream;
	uint8_t first = read_u8(&reader);
	size_t size = read_u8(&reader);
	if (size > LONG_SIZE)
		return WEBSOCKET_BAD;
	if (size == LONG_SIZE) {
		size = (size_t)read_u8(&reader) << 8;
		size |= read_u8(&reader);
	}
	*frame = (struct websocket_frame){first & FINAL ? first & OPCODE_BITS : 0,
					  read_bytes(&reader, size)};
	if (reader.failed)
		return WEBSOCKET_INCOMPLETE;
	*stream = reader;
	return WEBSOCKET_READ;
}
