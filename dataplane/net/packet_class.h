/* What a received frame turned out to be. */
#pragma once

#include "dataplane/net/netif.h"
#include "rooms/engine.h"

enum frame_kind { FRAME_JUNK, FRAME_DATAGRAM, FRAME_ARP, FRAME_ICMP, FRAME_ICMP6 };

enum ipv6_destination { TO_ADDRESS, TO_LINK_LOCAL, TO_GROUP };

/* What the NIC found. */
enum { NIC_IP_GOOD = 1, NIC_UDP_BAD = 2 };

struct verdict {
	enum frame_kind kind;
	union {
		enum drop drop; /* JUNK */
		unsigned owner; /* DATAGRAM: the queue that owns its port */
		struct {
			uint16_t destination, hop_limit; /* ICMP6 */
		};
	};
};

static inline struct verdict junk(enum drop drop)
{
	return (struct verdict){FRAME_JUNK, {.drop = drop}};
}

/*
 * The UDP checksum is not summed here. The datagram's tag covers the payload far better, a damaged
 * source port only starts a path check, and a veth delivers good packets with the sum unfinished.
 */
static inline struct verdict classify_udp(const struct station *station, uint8_t *packet,
					  size_t size, unsigned nic_findings,
					  struct inbound *datagram)
{
	const struct udp_header *udp = (const void *)packet;
	if (size < sizeof *udp || be16toh(udp->size) < sizeof *udp || be16toh(udp->size) > size ||
	    !udp->from)
		return junk(DROP_BAD_FRAME);
	/* Some NICs call the absence of a checksum a bad one. */
	if (nic_findings & NIC_UDP_BAD && udp->checksum)
		return junk(DROP_BAD_CHECKSUM);
	unsigned owner = (unsigned)be16toh(udp->to) - station->first_port;
	if (owner >= station->port_count)
		return junk(DROP_CLOSED_PORT);

	datagram->data = packet + sizeof *udp;
	datagram->size = be16toh(udp->size) - sizeof *udp;
	datagram->from.address.port = be16toh(udp->from);
	return (struct verdict){FRAME_DATAGRAM, {.owner = owner}};
}
