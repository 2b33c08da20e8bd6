/* A thread's share of the public UDP port: which connection a packet is for, and new ones. */
#pragma once

#include "gateway/quic/handshake_budget.h"
#include "gateway/quic/webtransport.h"

enum { QUIC_BUCKETS = 4096 };

struct quic_port {
	struct quic_server server;
	uint8_t token_key[32];
	struct handshake_budget handshakes;
	struct webtransport_list buckets[QUIC_BUCKETS];
};

/* Sets `quic`. The threads must call it in their order. */
bool quic_port_start(struct gateway_worker *worker, struct error *error);
