/* Datagrams straight to the relay, through NAT64 if need be, on a socket that may be replaced. */
#pragma once

#include "client/c/os/nat64.h"
#include "client/c/os/platform.h"
#include "protocol/cursor.h"
#include "protocol/limits.h"

/* A ticket's nodes and standbys and the other players, each also through NAT64. */
enum { REMOTES_MAX = 4 * TICKET_ADDRESSES_MAX + 2 * DIRECT_PLAYERS_MAX };

struct udp {
	struct platform_udp socket;
	/* The addresses last sent to, which alone are listened to. */
	tickrelay_address remotes[REMOTES_MAX];
	unsigned remotes_noted;
	struct nat64 nat64;
	bool needs_nat64;
};

bool udp_open(struct udp *udp);
void udp_close(const struct udp *udp);
void udp_send(struct udp *udp, struct bytes datagram, const tickrelay_address *to);

/* False if nothing waits. `size` is 0 for a datagram from an address that was not sent to. */
bool udp_receive(struct udp *udp, uint8_t datagram[DATAGRAM_BYTES_MAX + 1], size_t *size,
		 uint64_t *age_us);
