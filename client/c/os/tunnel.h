/* Datagrams through one of a ticket's gateways, on a WebSocket without TLS. */
#pragma once

#include "client/c/os/nat64.h"
#include "client/c/os/platform.h"
#include "protocol/ticket.h"

enum { TUNNEL_IN_BYTES = 4096, TUNNEL_OUT_BYTES = 8192 };

struct tunnel {
	const struct ticket *ticket;
	const struct nat64 *nat64; /* NULL while IPv4 has a route */

	enum { TUNNEL_CLOSED, TUNNEL_CONNECTING, TUNNEL_UPGRADING, TUNNEL_OPEN } state;
	tickrelay_descriptor descriptor;
	uint64_t retry_us, give_up_us;
	unsigned attempts, unopened; /* the second in a row */
	unsigned failures;           /* since it last brought a datagram */
	const char *problem;         /* since then too; or NULL */

	size_t in_start, in_end, out_size;
	uint8_t in[TUNNEL_IN_BYTES], out[TUNNEL_OUT_BYTES];
};

/* Opens it if need be. What cannot leave at once is dropped. */
void tunnel_send(struct tunnel *tunnel, struct bytes datagram, const tickrelay_address *to,
		 uint64_t now_us);
void tunnel_flush(struct tunnel *tunnel, uint64_t now_us);

/* The datagram lasts until the next call. */
bool tunnel_receive(struct tunnel *tunnel, struct bytes *datagram, uint64_t now_us);
void tunnel_close(struct tunnel *tunnel);
