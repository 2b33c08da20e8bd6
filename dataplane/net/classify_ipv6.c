/* An IPv6 packet, from its header and any extensions to UDP or ICMPv6. */
#include "dataplane/net/classify.h"

enum {
	EXTENSIONS_MAX = 4,
	EXTENSION_UNIT_BYTES = 8,
	OPTION_PAD_ONE = 0,
	OPTION_MUST_BE_KNOWN = 0xc0
};

/* A mapped address would pass for an IPv4 peer. Only neighbour discovery may come from "::". */
static bool is_martian6(const struct netif *netif, const uint8_t ip[IPV6_BYTES])
{
	static const uint8_t LOOPBACK[IPV6_BYTES] = {[15] = 1};
	return ip[0] == 0xff || is_mapped(ip) || ipv6_equal(ip, LOOPBACK) ||
	       ipv6_equal(ip, netif->ipv6);
}

static bool is_behind_gateway(const struct netif *netif, const uint8_t ip[IPV6_BYTES])
{
	uint8_t difference = 0;
	for (size_t i = 0; i < IPV6_BYTES; i++)
		difference |= (ip[i] ^ netif->ipv6[i]) & netif->ipv6_mask[i];
	return difference && !ipv6_is_link_local(ip);
}

static bool options_may_be_ignored(struct reader options)
{
	while (reader_left(&options) && !options.failed) {
		uint8_t type = read_u8(&options);
		if (type & OPTION_MUST_BE_KNOWN)
			return false;
		if (type != OPTION_PAD_ONE)
			read_bytes(&options, read_u8(&options));
	}
	return !options.failed;
}

static bool is_extension(uint8_t protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_DSTOPTS ||
	       protocol == IPPROTO_ROUTING;
}

/* Moves `message` past the extensions that a final host may ignore, and stops at any other. */
static bool skip_extensions(struct inbound *message, uint8_t *protocol)
{
	for (unsigned count = 0; count < EXTENSIONS_MAX && is_extension(*protocol); count++) {
		const uint8_t *header = message->data;
		if (message->size < EXTENSION_UNIT_BYTES || (*protocol == IPPROTO_HOPOPTS && count))
			return false;
		size_t size = (size_t)EXTENSION_UNIT_BYTES * (header[1] + 1);
		if (size > message->size)
			return false;
		bool route_has_ended = header[3] == 0;
		if (*protocol == IPPROTO_ROUTING
			    ? !route_has_ended
			    : !options_may_be_ignored(reader_of(header + 2, size - 2)))
			break;
		*protocol = header[0];
		message->data += size;
		message->size -= size;
	}
	return true;
}

static struct packet_class classify_icmp6(const struct ipv6_header *ip,
					  enum ipv6_destination destination,
					  const struct inbound *message)
{
	if (message->size < sizeof(struct icmp_header) || message->size > MTU_BYTES - sizeof *ip)
		return dropped(DROP_BAD_FRAME);
	if (icmp6_checksum(ip, message->data, message->size))
		return dropped(DROP_BAD_CHECKSUM);
	return (struct packet_class){PACKET_ICMP6,
				     {.destination = destination, .hop_limit = ip->hop_limit}};
}

static struct packet_class classify_udp6(const struct netif *netif, unsigned rx_flags,
					 struct inbound *message)
{
	const struct udp_header *udp = (const void *)message->data;
	if (ipv6_is_unspecified(message->from.address.ip))
		return dropped(DROP_BAD_FRAME);
	/* IPv6 has no checksum of its own, so UDP may not go without (RFC 8200). */
	if (message->size >= sizeof *udp && !udp->checksum)
		return dropped(DROP_BAD_CHECKSUM);
	return classify_udp(netif, message->data, message->size, rx_flags, message);
}

struct packet_class classify_ipv6(const struct netif *netif, uint8_t *packet, size_t size,
				  unsigned rx_flags, struct inbound *message)
{
	const struct ipv6_header *ip = (const void *)packet;
	if (size < sizeof *ip || packet[0] >> 4 != 6 ||
	    be16toh(ip->payload_size) > size - sizeof *ip)
		return dropped(DROP_BAD_FRAME);
	enum ipv6_destination destination = TO_GROUP;
	if (ipv6_equal(ip->to, netif->ipv6))
		destination = TO_ADDRESS;
	else if (ipv6_equal(ip->to, netif->link_local))
		destination = TO_LINK_LOCAL;
	else if (!ipv6_equal(ip->to, netif->group) && !ipv6_equal(ip->to, ALL_NODES))
		return dropped(DROP_NOT_FOR_US);

	uint8_t protocol = ip->next_header;
	message->data = packet + sizeof *ip;
	message->size = be16toh(ip->payload_size);
	if (!skip_extensions(message, &protocol))
		return dropped(DROP_BAD_FRAME);
	/* A conflicting host's announcement comes from our own address. */
	bool is_announcement = protocol == IPPROTO_ICMPV6 && destination == TO_GROUP &&
			       ipv6_equal(ip->from, netif->ipv6);
	if (is_martian6(netif, ip->from) && !is_announcement)
		return dropped(DROP_BAD_FRAME);
	memcpy(message->from.address.ip, ip->from, IPV6_BYTES);
	if (is_behind_gateway(netif, ip->from))
		gateway_look_up(netif->neighbours, IPV6, message->from.link);

	if (protocol == IPPROTO_UDP)
		return destination == TO_ADDRESS ? classify_udp6(netif, rx_flags, message)
						 : dropped(DROP_NOT_FOR_US);
	if (protocol == IPPROTO_ICMPV6)
		return classify_icmp6(ip, destination, message);
	return dropped(protocol == IPPROTO_FRAGMENT ? DROP_FRAGMENT : DROP_OTHER_PROTOCOL);
}
