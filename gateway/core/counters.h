/* What the gateway counts. Each table yields the field, the JSON key, the metric and the help. */
#pragma once

#include <stdint.h>

#include "protocol/gateway.h"

/* clang-format off */
#define GATEWAY_TOTALS(X) \
	X(upgrades, "Connections that became WebSockets") \
	X(sessions, "Connections that became WebTransport sessions") \
	X(up_datagrams, "Datagrams forwarded to nodes") \
	X(up_bytes, "Bytes in datagrams to nodes") \
	X(down_datagrams, "Datagrams forwarded to clients") \
	X(down_bytes, "Bytes in datagrams to clients") \
	X(certificate_reloads, "Times SIGHUP brought a certificate into use") \
	X(certificate_failures, "Reloads and renewals of a certificate that failed")

#define GATEWAY_DROPS(X) \
	X(too_short, "A message with no datagram after its address") \
	X(foreign_target, "A message for an address that is not a game port of the fleet") \
	X(rate_limited, "A message beyond `datagrams_per_s`") \
	X(send_failed, "The kernel would not send a packet") \
	X(foreign_source, "A datagram from an address that is not a game port of the fleet") \
	X(too_long, "A packet from a node that is too long, or malformed") \
	X(no_route, "A datagram for a client that has gone") \
	X(slow_reader, "A datagram for a client whose buffer or congestion window was full")

#define GATEWAY_CLOSES(X) \
	X(peer, "The client closed the connection, vanished or broke its framing") \
	X(full, "Beyond `max_connections`") \
	X(address_full, "Beyond `max_per_address`") \
	X(no_resources, "The kernel had no socket or memory for it") \
	X(no_upgrade, "TLS failed, or the client left without asking for a WebSocket or WebTransport") \
	X(handshake_timeout, "No WebSocket or WebTransport within `handshake_s`") \
	X(origin, "A page of a site that is not in `origins`") \
	X(subprotocol, "The client did not offer `tickrelay.1`") \
	X(text, "A text message") \
	X(oversized, "A message of more than 1,218 bytes") \
	X(flood, "Four times `datagrams_per_s` in messages, fragments and QUIC packets") \
	X(idle, "No datagram for a node within `idle_s`") \
	X(stopping, "The gateway was told to stop") \
	X(proxy_header, "A trusted proxy did not say who its client is")

#define AS_REASON(name, help) CLOSE_##name,
enum close_reason { GATEWAY_CLOSES(AS_REASON) CLOSE_REASON_COUNT };
#undef AS_REASON

struct gateway_counters {
#define AS_FIELD(name, help) uint64_t name;
	GATEWAY_TOTALS(AS_FIELD)
	struct { GATEWAY_DROPS(AS_FIELD) } drops;
#undef AS_FIELD
	uint64_t closes[CLOSE_REASON_COUNT];
};
/* clang-format on */

/* What a client is told, in a WebSocket's close frame or WebTransport's. A code of 0 is not sent.
 */
struct close_notice {
	uint16_t code;
	const char *text;
};

static const struct close_notice CLOSE_NOTICES[CLOSE_REASON_COUNT] = {
	[CLOSE_idle] = {1000, "idle"},
	[CLOSE_stopping] = {1001, "the gateway is stopping"},
	[CLOSE_text] = {1003, "messages must be binary"},
	[CLOSE_flood] = {1008, "too many messages"},
	[CLOSE_oversized] = {1009, "the message is too long"},
	[CLOSE_no_resources] = {1011, "out of memory"},
	[CLOSE_origin] = {GATEWAY_REFUSES_ORIGIN, "this page's origin is not in [gateway] origins"},
	[CLOSE_address_full] =
		{GATEWAY_ADDRESS_FULL,
		 "too many connections from this address ([gateway] max_per_address)"},
	[CLOSE_full] = {GATEWAY_FULL, "too many connections ([gateway] max_connections)"},
	[CLOSE_proxy_header] = {0, "no PROXY header came, or a bad one ([gateway] proxy_protocol)"},
};
