/* What a received packet turned out to be. */
#pragma once

#include "dataplane/net/netif.h"
#include "rooms/engine.h"

enum packet_kind { PACKET_DROPPED, PACKET_DATAGRAM, PACKET_ARP, PACKET_ICMP, PACKET_ICMP6 };

enum ipv6_destination { TO_ADDRESS, TO_LINK_LOCAL, TO_GROUP };

/* What the NIC found. */
enum { NIC_IP_GOOD = 1, NIC_UDP_BAD = 2 };

struct packet_class {
	enum packet_kind kind;
	union {
		enum drop drop; /* DROPPED */
		unsigned owner; /* DATAGRAM: the queue that owns its port */
		struct {
			uint16_t destination, hop_limit; /* ICMP6 */
		};
	};
};

static inline struct packet_class dropped(enum drop drop)
{
	return (struct packet_class){PACKET_DROPPED, {.drop = drop}};
}

/*
 * The UDP checksum is not summed here. The datagram's tag covers the payload far better, a damaged
 * source port only starts a path check, and a veth delivers good packets with the sum unfinished.
 */
static inline struct packet_class classify_udp(const struct netif *netif, uint8_t *packet,
					       size_t size, unsigned rx_flags,
					       struct inbound *datagram)
{
	const struct udp_header *udp = (const void *)packet;
	if (size < sizeof *udp || be16toh(udp->size) < sizeof *udp || be16toh(udp->size) > size ||
	    !udp->from)
		return dropped(DROP_BAD_FRAME);
	/* Some NICs call the absence of a checksum a bad one. */
	if (rx_flags & NIC_UDP_BAD && udp->checksum)
		return dropped(DROP_BAD_CHECKSUM);
	unsigned owner = (unsigned)be16toh(udp->to) - netif->first_port;
	if (owner >= netif->port_count)
		return dropped(DROP_CLOSED_PORT);

	datagram->data = packet + sizeof *udp;
	datagram->size = be16toh(udp->size) - sizeof *udp;
	datagram->from.address.port = be16toh(udp->from);
	datagram->from.route = 0;
	return (struct packet_class){PACKET_DATAGRAM, {.owner = owner}};
}
