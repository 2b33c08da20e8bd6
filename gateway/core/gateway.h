/* The gateway's state: what its threads share, and what each has to itself. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "gateway/core/admission.h"
#include "gateway/core/routes.h"
#include "gateway/core/targets.h"
#include "gateway/core/udp_port.h"
#include "protocol/numbers.h"

enum {
	MESSAGE_ADDRESS_BYTES = sizeof(struct address),
	GATEWAY_MESSAGE_BYTES_MAX = MESSAGE_ADDRESS_BYTES + DATAGRAM_BYTES_MAX,
	MS_PER_S = 1000,
	NS_PER_MS = 1000000,
	HOUSEKEEPING_MS = 100,
};

struct gateway {
	struct config config;
	uint64_t started_ms;
	atomic_bool stopping;
	unsigned worker_count;
	struct gateway_worker *workers;
	struct gateway_counters counters; /* the main thread's */
	struct gateway_admission admission;

	pthread_mutex_t lock; /* for the rest */
	struct targets targets;
	struct certificate *certificate; /* NULL without TLS and WebTransport */
};

/* A thread and its connections. It shares nothing while it forwards. */
struct gateway_worker {
	_Alignas(64) struct gateway *gateway;
	const struct config *config;
	unsigned index;
	uv_loop_t loop;
	struct gateway_counters counters;
	LIST_HEAD(, connection) connections;
	struct routes routes;
	struct targets targets; /* a copy */
	struct udp_port nodes;

	struct lws_vhost *clear_host, *tls_host; /* the second is NULL without `cert_file` */
	struct quic_port *quic;                  /* NULL without WebTransport */

	/* For the main thread. */
	_Atomic size_t target_count;
	_Atomic uint64_t alive_ms;
};

/* "ready" if datagrams can be forwarded. */
static inline const char *gateway_state(const struct gateway *gateway, size_t target_count)
{
	if (gateway->stopping)
		return "stopping";
	return target_count ? "ready" : "no_nodes";
}
