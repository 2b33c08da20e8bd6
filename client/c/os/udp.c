#include "client/c/os/udp.h"

#include "protocol/address.h"

bool udp_open(struct udp *udp)
{
	*udp = (struct udp){.nat64 = NAT64_WELL_KNOWN};
	return platform_udp_open(&udp->socket);
}

void udp_close(const struct udp *udp)
{
	platform_udp_close(&udp->socket);
}

static bool is_known(const struct udp *udp, const tickrelay_address *address)
{
	for (unsigned i = 0; i < REMOTES_MAX && i < udp->remotes_noted; i++)
		if (udp->remotes[i].port == address->port &&
		    memcmp(udp->remotes[i].ip, address->ip, sizeof address->ip) == 0)
			return true;
	return false;
}

/* The new socket comes first, so that a failure leaves the old one for the next pump to retry. */
static void reopen(struct udp *udp)
{
	struct platform_udp fresh;
	if (!platform_udp_open(&fresh))
		return;
	platform_udp_close(&udp->socket);
	udp->socket = fresh;
}

bool udp_receive(struct udp *udp, uint8_t datagram[DATAGRAM_BYTES_MAX + 1], size_t *size,
		 uint64_t *age_us)
{
	tickrelay_address from;
	*size = DATAGRAM_BYTES_MAX + 1;
	enum platform_result result =
		platform_udp_receive(&udp->socket, datagram, size, &from, age_us);
	if (result == PLATFORM_BROKEN)
		reopen(udp);
	if (result != PLATFORM_DONE)
		return false;
	if (*size > DATAGRAM_BYTES_MAX || !is_known(udp, &from))
		*size = 0;
	return true;
}

/* False if this host has no route there. */
static bool send_to(struct udp *udp, struct bytes datagram, const tickrelay_address *to)
{
	enum platform_result result =
		platform_udp_send(&udp->socket, datagram.data, datagram.size, to);
	if (result == PLATFORM_BROKEN) {
		reopen(udp);
		result = platform_udp_send(&udp->socket, datagram.data, datagram.size, to);
	}
	if (result == PLATFORM_DONE && !is_known(udp, to))
		udp->remotes[udp->remotes_noted++ % REMOTES_MAX] = *to;
	return result != PLATFORM_NO_ROUTE;
}

/* IPv4 is tried each time, so that a change of network is followed at once. */
void udp_send(struct udp *udp, struct bytes datagram, const tickrelay_address *to)
{
	bool has_route = send_to(udp, datagram, to);
	if (!ip_is_ipv4(to->ip))
		return;
	udp->needs_nat64 = !has_route;
	if (udp->needs_nat64) {
		tickrelay_address translated = nat64_translate(&udp->nat64, to);
		send_to(udp, datagram, &translated);
	}
}
