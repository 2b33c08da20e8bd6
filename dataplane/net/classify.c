#include "dataplane/net/classify.h"

#include <netinet/ip.h>

/* Options are ignored. A source route would bind the answer, so it is refused (RFC 7126). */
static bool skip_options(struct reader options, enum drop *drop)
{
	while (reader_left(&options)) {
		uint8_t type = read_u8(&options);
		if (type == IPOPT_END)
			break;
		if (type == IPOPT_NOP)
			continue;
		uint8_t size = read_u8(&options);
		*drop = DROP_BAD_FRAME;
		if (size < 2 || size - 2U > reader_left(&options))
			return false;
		*drop = DROP_OTHER_PROTOCOL;
		if (type == IPOPT_LSRR || type == IPOPT_SSRR)
			return false;
		read_bytes(&options, size - 2U);
	}
	return true;
}

struct packet_class classify_rare_ipv4(const struct netif *netif, uint8_t *packet, size_t size,
				       unsigned rx_flags, struct inbound *message)
{
	const struct ipv4_header *ip = (const void *)packet;
	size_t header_size = (size_t)4 * (ip->version_and_size & 0xf);
	if (ip->version_and_size >> 4 != 4 || header_size < sizeof *ip || header_size > size)
		return dropped(DROP_BAD_FRAME);
	if (!checksum_holds(ip, header_size))
		return dropped(DROP_BAD_CHECKSUM);
	enum drop drop;
	if (!skip_options(reader_of(packet + sizeof *ip, header_size - sizeof *ip), &drop))
		return dropped(drop);

	message->data = packet + header_size;
	message->size = size - header_size;
	if (ip->protocol == IPPROTO_UDP)
		return classify_udp(netif, message->data, message->size, rx_flags, message);
	if (ip->protocol != IPPROTO_ICMP)
		return dropped(DROP_OTHER_PROTOCOL);
	if (message->size < sizeof(struct icmp_header) || size > MTU_BYTES)
		return dropped(DROP_BAD_FRAME);
	if (!checksum_holds(message->data, message->size))
		return dropped(DROP_BAD_CHECKSUM);
	return (struct packet_class){.kind = PACKET_ICMP};
}

static struct packet_class classify_arp(uint8_t *packet, size_t size, struct inbound *message)
{
	const struct arp_packet *arp = (const void *)packet;
	if (size < sizeof *arp || arp->link_type != htobe16(ARP_ETHERNET) ||
	    arp->protocol != htobe16(ETHERNET_IPV4) || arp->link_size != MAC_BYTES ||
	    arp->protocol_size != IPV4_BYTES || mac_is_group(arp->sender_mac))
		return dropped(DROP_BAD_FRAME);
	message->data = packet;
	message->size = sizeof *arp;
	return (struct packet_class){.kind = PACKET_ARP};
}

struct packet_class classify_any(const struct netif *netif, uint8_t *frame, size_t size,
				 unsigned rx_flags, struct inbound *message)
{
	const struct ethernet_header *ethernet = (const void *)frame;
	if (size < sizeof *ethernet || mac_is_group(ethernet->from))
		return dropped(DROP_BAD_FRAME);
	/* A tag of 0 carries only a priority, and so counts as none. */
	struct vlan_tag tag = {.type = ethernet->type};
	size_t link_size = sizeof *ethernet;
	if (tag.type == htobe16(ETHERNET_VLAN)) {
		link_size += sizeof tag;
		if (size < link_size)
			return dropped(DROP_BAD_FRAME);
		memcpy(&tag, ethernet + 1, sizeof tag);
	}
	bool to_us = memcmp(ethernet->to, netif->mac, MAC_BYTES) == 0;
	if ((be16toh(tag.id) & VLAN_ID_MASK) != netif->vlan ||
	    !(to_us || mac_is_group(ethernet->to)))
		return dropped(DROP_NOT_FOR_US);

	memcpy(message->from.link, ethernet->from, MAC_BYTES);
	uint8_t *packet = frame + link_size;
	size -= link_size;
	if (tag.type == htobe16(ETHERNET_IPV4) && to_us && netif->has_address[IPV4])
		return classify_ipv4(netif, packet, size, rx_flags, message);
	if (tag.type == htobe16(ETHERNET_ARP) && netif->has_address[IPV4])
		return classify_arp(packet, size, message);
	if (tag.type == htobe16(ETHERNET_IPV6) && netif->has_address[IPV6]) {
		struct packet_class parsed = classify_ipv6(netif, packet, size, rx_flags, message);
		return to_us || parsed.kind != PACKET_DATAGRAM ? parsed : dropped(DROP_NOT_FOR_US);
	}
	return dropped(to_us ? DROP_OTHER_PROTOCOL : DROP_NOT_FOR_US);
}
