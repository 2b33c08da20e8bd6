/* The least of a WebTransport client. It trusts any certificate, and any failure ends the program.
 */
#pragma once

#include <netinet/in.h>

#include "gateway/quic/library.h"
#include "tests/bench/gateway/web_client.h"

struct quic_client {
	uint16_t datagram_bytes_max; /* that it takes, or 0 for any */
	int socket;
	struct sockaddr_in local, remote;
	ngtcp2_conn *quic;
	ngtcp2_crypto_conn_ref reference;
	bool is_open;
	struct writer arrived;
};

/* To a port of 127.0.0.1. */
void quic_client_connect(struct quic_client *client, uint16_t port);
void quic_client_send(struct quic_client *client, const struct address *node,
		      struct bytes datagram);

/* Takes a packet. True if it had a datagram of exactly `size` bytes. */
bool quic_client_receive(struct quic_client *client, void *datagram, size_t size);

/* Sends what it owes. */
void quic_client_flush(struct quic_client *client);
