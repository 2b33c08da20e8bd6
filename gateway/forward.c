#include "gateway/forward.h"

#include <assert.h>

#include "gateway/sockets.h"
#include "protocol/cursor.h"

enum { FLOOD_FACTOR = 4, BURST = 16 };

static void send_to_node(struct connection *connection, struct reader message)
{
	struct gateway *gateway = connection->gateway;
	struct gateway_counters *counters = &gateway->counters;
	struct address node;

	read_into(&message, node.ip, sizeof node.ip);
	node.port = read_u16(&message);
	struct bytes datagram = read_rest(&message);
	union socket_name name = socket_name_of(&node);

	if (++connection->messages > gateway->config.gateway.datagrams_per_s) {
		counters->drops.rate_limited++;
	} else if (message.failed || !datagram.size) {
		counters->drops.too_short++;
	} else if (!targets_find(&gateway->targets, &node)) {
		counters->drops.foreign_target++;
	} else if (sendto(connection->udp, datagram.data, datagram.size, 0, &name.any,
			  sizeof name) < 0) {
		counters->drops.send_failed++;
	} else {
		counters->up_datagrams++;
		counters->up_bytes += datagram.size;
		connection_keep_alive(connection);
	}
}

/* Dropping costs time too, so a client that goes far beyond its rate is not listened to. */
static bool is_flooding(struct connection *connection)
{
	const struct gateway *gateway = connection->gateway;
	uint64_t now_ms = uv_now(&gateway->loop);
	if (now_ms >= connection->second_ends_ms) {
		connection->second_ends_ms = now_ms + MS_PER_S;
		connection->messages = connection->fragments = 0;
	}
	return ++connection->fragments > FLOOD_FACTOR * gateway->config.gateway.datagrams_per_s;
}

int forward_up(struct connection *connection, const void *bytes, size_t size)
{
	if (connection->closing)
		return 0;
	if (!lws_frame_is_binary(connection->stream))
		return connection_end(connection, CLOSE_text);
	if (size > sizeof connection->message - connection->message_size)
		return connection_end(connection, CLOSE_oversized);
	if (is_flooding(connection))
		return connection_end(connection, CLOSE_flood);

	if (size)
		memcpy(connection->message + connection->message_size, bytes, size);
	connection->message_size += size;
	if (lws_is_final_fragment(connection->stream)) {
		send_to_node(connection, reader_of(connection->message, connection->message_size));
		connection->message_size = 0;
	}
	return 0;
}

/* A datagram, with space before it for its address and for the WebSocket's frame head. */
struct received_datagram {
	union socket_name source;
	struct iovec datagram;
	uint8_t frame[LWS_PRE + MESSAGE_BYTES_MAX];
};

/*
 * Waiting for a "writeable" callback would cost a queue, a turn of the loop and several system
 * calls. libwebsockets keeps what the kernel does not take, and no more is written until that has
 * gone, so it holds one message at most.
 */
static void send_to_client(struct connection *connection, struct received_datagram *received,
			   size_t size)
{
	struct gateway *gateway = connection->gateway;
	struct gateway_counters *counters = &gateway->counters;
	struct address node = socket_name_to_address(&received->source);
	struct target *target = targets_find(&gateway->targets, &node);
	uint8_t *message = received->frame + LWS_PRE;
	struct writer writer = writer_of(message, MESSAGE_ADDRESS_BYTES);

	write_bytes(&writer, node.ip, sizeof node.ip);
	write_u16(&writer, node.port);
	if (!target) {
		counters->drops.foreign_source++;
	} else if (size > DATAGRAM_BYTES_MAX) {
		counters->drops.too_long++;
	} else if (lws_partial_buffered(connection->stream)) {
		counters->drops.slow_reader++;
	} else if (lws_write(connection->stream, message, MESSAGE_ADDRESS_BYTES + size,
			     LWS_WRITE_BINARY) < 0) {
		connection_end(connection, CLOSE_peer);
	} else {
		target->last_seen_ms = uv_now(&gateway->loop);
		counters->down_datagrams++;
		counters->down_bytes += size;
	}
}

void forward_down(struct connection *connection)
{
	assert(connection->udp >= 0);
	struct received_datagram burst[BURST];
	struct mmsghdr heads[BURST];

	for (unsigned i = 0; i < BURST; i++) {
		struct received_datagram *received = &burst[i];
		received->datagram = (struct iovec){
			received->frame + LWS_PRE + MESSAGE_ADDRESS_BYTES, DATAGRAM_BYTES_MAX};
		heads[i].msg_hdr = (struct msghdr){.msg_name = &received->source,
						   .msg_namelen = sizeof received->source,
						   .msg_iov = &received->datagram,
						   .msg_iovlen = 1};
	}
	int count = recvmmsg(connection->udp, heads, BURST, MSG_TRUNC, NULL);
	for (int i = 0; i < count && !connection->closing; i++)
		send_to_client(connection, &burst[i], heads[i].msg_len);
}
