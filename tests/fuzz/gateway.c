/*
 * The parsers of the gateway's carriers, and of the C client's. An input is a letter that chooses
 * one, and then its bytes.
 */
#include "client/c/base/websocket.h"
#include "gateway/quic/http3.h"
#include "gateway/quic/pieces.h"
#include "gateway/tcp/proxy.h"
#include "protocol/bundle.h"
#include "tests/fuzz/fuzz.h"

static void read_request(struct bytes bytes)
{
	char origin[CONFIG_TEXT_BYTES];
	bytes.size = min(bytes.size, HTTP3_REQUEST_BYTES_MAX);
	enum http3_request whole = http3_read_request(bytes, origin);
	REQUIRE(strlen(origin) < sizeof origin);
	REQUIRE(whole != REQUEST_INCOMPLETE || bytes.size < HTTP3_REQUEST_BYTES_MAX);
	enum http3_request half =
		http3_read_request((struct bytes){bytes.data, bytes.size / 2}, origin);
	REQUIRE(half == REQUEST_INCOMPLETE || half == whole);
}

static void read_pieces(struct reader reader)
{
	struct lone_half lone = {0};
	uint8_t buffer[GATEWAY_MESSAGE_BYTES_MAX];
	for (struct bytes piece; piece = read_sized(&reader), !reader.failed;) {
		size_t available = piece.size + lone.size;
		struct bytes message = pieces_join(&lone, piece, buffer);
		REQUIRE(message.size <= min(available, GATEWAY_MESSAGE_BYTES_MAX));
	}
}

static void read_bundle(struct bytes bytes)
{
	uint8_t buffer[BUNDLE_BYTES_MAX];
	struct writer copy = bundle_begin(buffer);
	struct reader bundle = bundle_open(bytes);
	for (struct routed_datagram next; bundle_read(&bundle, &next);) {
		REQUIRE(next.route && bundle_has_space(&copy, next.datagram.size));
		bundle_write_head(&copy, next.route, next.datagram.size);
		write_bytes(&copy, next.datagram.data, next.datagram.size);
	}
	REQUIRE(!copy.failed);
}

static void read_forwarded_for(struct bytes bytes)
{
	struct network_list proxies;
	char *list = strndup((const char *)bytes.data, bytes.size);
	struct address stranger = address_from_ipv4((uint8_t[]){192, 0, 2, 1}, 0),
		       client = stranger;
	REQUIRE(config_read_networks(&proxies, (struct config_value){.text = "10.0.0.0/9 fd00::/7"},
				     &(struct error){0}));
	REQUIRE(list);
	proxy_read_forwarded_for(list, &proxies, &client);
	REQUIRE(!memcmp(&client, &stranger, sizeof client));
	client = address_from_ipv4((uint8_t[]){10, 0, 0, 1}, 0);
	proxy_read_forwarded_for(list, &proxies, &client);
	free(list);
}

static void read_as_client(struct reader stream)
{
	struct websocket_frame frame;
	if (websocket_read_response(&stream) != WEBSOCKET_READ)
		return;
	while (websocket_read_frame(&stream, &frame) == WEBSOCKET_READ)
		REQUIRE(frame.payload.data + frame.payload.size == stream.at);
	REQUIRE(!stream.failed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	struct bytes rest = {data + 1, size - 1};
	if (data[0] == 'H')
		read_request(rest);
	else if (data[0] == 'D')
		read_pieces(reader_of(rest.data, rest.size));
	else if (data[0] == 'B')
		read_bundle(rest);
	else if (data[0] == 'P')
		REQUIRE(proxy_read_header(rest, &(struct address){0}) <= rest.size);
	else if (data[0] == 'X')
		read_forwarded_for(rest);
	else
		read_as_client(reader_of(rest.data, rest.size));
	return 0;
}
