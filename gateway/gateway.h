/* All of the gateway's state. It has one thread, and one event loop. */
#pragma once

#include <libwebsockets.h>
#include <sys/queue.h>
#include <uv.h>

#include "gateway/counters.h"
#include "gateway/targets.h"

#define SUBPROTOCOL "tickrelay.1"

enum {
	MESSAGE_ADDRESS_BYTES = 18,
	MESSAGE_BYTES_MAX = MESSAGE_ADDRESS_BYTES + DATAGRAM_BYTES_MAX,
	MS_PER_S = 1000,
};

struct gateway {
	struct config config;
	struct gateway_counters counters;
	struct targets targets;
	uv_loop_t loop;
	uint64_t started_ms;
	bool stopping;

	struct lws_vhost *websocket_host, *status_host;
	SSL_CTX *tls; /* NULL without a certificate */

	LIST_HEAD(, connection) connections;
	unsigned connection_count, status_connection_count;
	void *networks; /* admission.c's tree */
};

static inline struct gateway *gateway_of(struct lws *stream)
{
	return lws_context_user(lws_get_context(stream));
}
