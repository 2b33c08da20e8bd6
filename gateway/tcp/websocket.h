/* A client on TCP, as libwebsockets sees it: TLS, the upgrade, and messages. */
#pragma once

#include "gateway/core/connection.h"

struct websocket {
	struct connection connection;
	int socket;
	struct lws *stream;
	bool is_established;
	bool is_forwarded; /* by a trusted proxy, which names the client in X-Forwarded-For */
	size_t message_size;
	uint8_t message[GATEWAY_MESSAGE_BYTES_MAX];
};

extern const struct carrier WEBSOCKET;

/* Sets `clear_host` and `tls_host`. */
bool websocket_start(struct gateway_worker *worker, struct error *error);

/* From here on libwebsockets closes the socket, and the rest is then freed. */
void websocket_adopt(struct websocket *websocket, bool speaks_tls);
void websocket_free(struct websocket *websocket);
