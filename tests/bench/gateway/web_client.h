/*
 * The least of a WebSocket client, for messages of known sizes, so that it adds next to nothing to
 * the delay that is measured. Any failure ends the program.
 */
#pragma once

#include <openssl/ssl.h>
#include <stdlib.h>

#include "common/log.h"
#include "protocol/address.h"
#include "protocol/cursor.h"

struct web_client {
	int socket;
	BIO *stream;
};

/* To a port of 127.0.0.1. `tls` may be NULL. */
void web_client_connect(struct web_client *client, uint16_t port, SSL_CTX *tls);

/* A datagram of up to 107 bytes, which keeps the frame's head short. */
void web_client_send(struct web_client *client, const struct address *node, struct bytes datagram);

/* Waits for a datagram of exactly `size` bytes, which must be more than 107. */
void web_client_receive(struct web_client *client, void *datagram, size_t size);

static inline void require(bool condition, const char *what)
{
	if (condition)
		return;
	log_error("could not %s", what);
	exit(EXIT_FAILURE);
}
