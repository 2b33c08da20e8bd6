/*
 * Says what a received packet is. Lengths come from its headers, since short frames are padded.
 * The way of a plain IPv4 datagram is here, to be inlined; all others go on in classify.c.
 */
#pragma once

#include "dataplane/net/checksum.h"
#include "dataplane/net/packet_class.h"

struct packet_class classify_any(const struct netif *netif, uint8_t *frame, size_t size,
				 unsigned rx_flags, struct inbound *message);
struct packet_class classify_ipv6(const struct netif *netif, uint8_t *packet, size_t size,
				  unsigned rx_flags, struct inbound *message);
struct packet_class classify_rare_ipv4(const struct netif *netif, uint8_t *packet, size_t size,
				       unsigned rx_flags, struct inbound *message);

/* An answer to any of these would go to many hosts, or to the relay itself. */
static inline bool is_martian(const struct netif *netif, uint32_t ip)
{
	uint32_t first_byte = be32toh(ip) >> 24;
	return first_byte == 0 || first_byte == 127 || first_byte >= 224 || ip == netif->ipv4;
}

static inline __attribute__((always_inline)) struct packet_class
classify_ipv4(const struct netif *netif, uint8_t *packet, size_t size, unsigned rx_flags,
	      struct inbound *message)
{
	const struct ipv4_header *ip = (const void *)packet;
	if (size < sizeof *ip)
		return dropped(DROP_BAD_FRAME);
	if (ip->to != netif->ipv4 || !ip->to)
		return dropped(DROP_NOT_FOR_US);
	size_t total_size = be16toh(ip->total_size);
	if (total_size < sizeof *ip || total_size > size || is_martian(netif, ip->from))
		return dropped(DROP_BAD_FRAME);
	if (ip->fragment & htobe16(IPV4_FRAGMENT_MASK))
		return dropped(DROP_FRAGMENT);

	struct peer *from = &message->from;
	memcpy(from->address.ip, MAPPED_PREFIX, IPV4_OFFSET);
	memcpy(from->address.ip + IPV4_OFFSET, &ip->from, IPV4_BYTES);
	if ((ip->from ^ netif->ipv4) & netif->ipv4_mask)
		gateway_look_up(netif->neighbours, IPV4, from->link);

	if (__builtin_expect(
		    ip->version_and_size != IPV4_WITHOUT_OPTIONS || ip->protocol != IPPROTO_UDP, 0))
		return classify_rare_ipv4(netif, packet, total_size, rx_flags, message);
	if (!(rx_flags & NIC_IP_GOOD) && !checksum_holds(ip, sizeof *ip))
		return dropped(DROP_BAD_CHECKSUM);
	return classify_udp(netif, packet + sizeof *ip, total_size - sizeof *ip, rx_flags, message);
}

/*
 * Unless the packet is dropped, `message` gets the UDP payload, or the ARP or ICMP message, and its
 * sender. The way back is the gateway's MAC for a sender on another network, and otherwise, or
 * while that is unknown, the MAC that the frame came from.
 */
static inline struct packet_class classify(const struct netif *netif, uint8_t *frame, size_t size,
					   unsigned rx_flags, struct inbound *message)
{
	const struct ethernet_header *ethernet = (const void *)frame;
	if (__builtin_expect(size < sizeof *ethernet || ethernet->type != htobe16(ETHERNET_IPV4) ||
				     netif->vlan ||
				     memcmp(ethernet->to, netif->mac, MAC_BYTES) != 0 ||
				     mac_is_group(ethernet->from),
			     0))
		return classify_any(netif, frame, size, rx_flags, message);
	memcpy(message->from.link, ethernet->from, MAC_BYTES);
	return classify_ipv4(netif, frame + sizeof *ethernet, size - sizeof *ethernet, rx_flags,
			     message);
}
