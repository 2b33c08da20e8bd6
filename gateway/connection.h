/* One client, from its TCP connection to its end. All that it will ever need is in this struct. */
#pragma once

#include "gateway/gateway.h"

struct connection {
	struct gateway *gateway;
	LIST_ENTRY(connection) link;
	struct network *network;
	struct lws *stream;
	int tcp;

	/* A socket of its own is how a node's answers find this client. -1 until the upgrade. */
	int udp;
	uv_poll_t udp_readable;

	uint64_t deadline_ms; /* of the handshake, then of the next datagram, then of the close */
	bool closing;
	enum close_reason reason;

	/* What it has sent in the second that ends then. */
	uint64_t second_ends_ms;
	uint32_t messages, fragments;

	size_t message_size;
	uint8_t message[MESSAGE_BYTES_MAX];
};

/* A listener_accepted. */
void connection_accept(struct gateway *gateway, int socket, const struct address *peer);

/* Once it is a WebSocket. Not 0 if it can have no UDP socket, and must end. */
int connection_upgrade(struct connection *connection);

/* Puts off its idle timeout. */
void connection_keep_alive(struct connection *connection);

/*
 * Notes why it ends, and what a WebSocket's close frame will say. Returns -1, by which a callback
 * has libwebsockets close it.
 */
int connection_end(struct connection *connection, enum close_reason reason);

/* Once libwebsockets has released it. */
void connection_release(struct connection *connection);

/* Ends the connections that are overdue, or all if the gateway is stopping. */
void connections_sweep(struct gateway *gateway);
