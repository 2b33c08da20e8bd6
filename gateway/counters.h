/* What the gateway counts. Each table yields the field, the JSON key, the metric and the help. */
#pragma once

#include <stdint.h>

/* clang-format off */
#define GATEWAY_TOTALS(X) \
	X(upgrades, "Connections that became WebSockets") \
	X(up_datagrams, "Datagrams forwarded to nodes") \
	X(up_bytes, "Bytes in datagrams to nodes") \
	X(down_datagrams, "Datagrams forwarded to clients") \
	X(down_bytes, "Bytes in datagrams to clients") \
	X(certificate_reloads, "Times SIGHUP brought a certificate into use") \
	X(certificate_failures, "Times SIGHUP found one that could not be used")

#define GATEWAY_DROPS(X) \
	X(too_short, "A message with no datagram after its address") \
	X(foreign_target, "A message for an address that is not a game port of the fleet") \
	X(rate_limited, "A message beyond `datagrams_per_s`") \
	X(send_failed, "The kernel would not send a datagram to its node") \
	X(foreign_source, "A datagram from an address that is not a game port of the fleet") \
	X(too_long, "A datagram from a node, of more than 1,200 bytes") \
	X(slow_reader, "A datagram for a client whose buffer was full")

#define GATEWAY_CLOSES(X) \
	X(peer, "The client closed the WebSocket, vanished or broke its framing") \
	X(full, "Beyond `max_connections`") \
	X(address_full, "Beyond `max_per_address`") \
	X(no_resources, "The kernel had no socket or memory for it") \
	X(no_upgrade, "TLS failed, or the client left without asking for a WebSocket") \
	X(handshake_timeout, "No WebSocket within `handshake_s`") \
	X(origin, "A page of a site that is not in `origins`") \
	X(subprotocol, "The client did not offer `tickrelay.1`") \
	X(text, "A text message") \
	X(oversized, "A message of more than 1,218 bytes") \
	X(flood, "Four times `datagrams_per_s` in messages and fragments") \
	X(idle, "No datagram for a node within `idle_s`") \
	X(stopping, "The gateway was told to stop")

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
