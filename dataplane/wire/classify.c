#include "dataplane/wire/classify.h"

#include "dataplane/wire/checksum.h"

static struct verdict junk(enum drop drop)
{
	return (struct verdict){FRAME_JUNK, {.drop = drop}};
}

static bool is_group(const uint8_t mac[MAC_BYTES])
{
	return mac[0] & 1;
}

/* An answer to any of these would go to many hosts, or to the relay itself. */
static bool is_impossible_sender(const struct station *station, uint32_t ip)
{
	uint32_t first_byte = be32toh(ip) >> 24;
	return first_byte == 0 || first_byte == 127 || first_byte >= 224 || ip == station->ipv4;
}

/*
 * The UDP checksum is not summed here. The datagram's tag covers the payload far better, a damaged
 * source port only starts a path check, and a veth delivers good packets with the sum unfinished.
 */
static struct verdict classify_udp(const struct station *station, uint8_t *packet, size_t size,
				   unsigned nic_findings, struct inbound *datagram)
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

static struct verdict classify_icmp(const uint8_t *packet, size_t size)
{
	const struct icmp_header *icmp = (const void *)packet;
	if (size < sizeof *icmp)
		return junk(DROP_BAD_FRAME);
	if (icmp->type != ECHO_REQUEST || icmp->code)
		return junk(DROP_OTHER_PROTOCOL);
	if (!checksum_holds(packet, size))
		return junk(DROP_BAD_CHECKSUM);
	return (struct verdict){.kind = FRAME_PING};
}

static struct verdict classify_ipv4(const struct station *station, uint8_t *packet, size_t size,
				    unsigned nic_findings, struct inbound *datagram)
{
	const struct ipv4_header *ip = (const void *)packet;
	if (size < sizeof *ip || ip->version_and_size != IPV4_WITHOUT_OPTIONS)
		return junk(DROP_BAD_FRAME);
	if (!(nic_findings & NIC_IP_GOOD) && !checksum_holds(ip, sizeof *ip))
		return junk(DROP_BAD_CHECKSUM);
	if (ip->to != station->ipv4)
		return junk(DROP_NOT_FOR_US);
	size_t total_size = be16toh(ip->total_size);
	if (total_size < sizeof *ip || total_size > size || is_impossible_sender(station, ip->from))
		return junk(DROP_BAD_FRAME);
	if (ip->fragment & htobe16(IPV4_FRAGMENT_MASK))
		return junk(DROP_FRAGMENT);

	uint8_t *payload = packet + sizeof *ip;
	size_t payload_size = total_size - sizeof *ip;
	if (ip->protocol == IPPROTO_UDP) {
		static const uint8_t MAPPED[IPV4_OFFSET] = {[10] = 0xff, [11] = 0xff};
		memcpy(datagram->from.address.ip, MAPPED, IPV4_OFFSET);
		memcpy(datagram->from.address.ip + IPV4_OFFSET, &ip->from, IPV4_BYTES);
		return classify_udp(station, payload, payload_size, nic_findings, datagram);
	}
	if (ip->protocol == IPPROTO_ICMP)
		return classify_icmp(payload, payload_size);
	return junk(DROP_OTHER_PROTOCOL);
}

static struct verdict classify_arp(const struct station *station, const uint8_t *packet,
				   size_t size)
{
	const struct arp_packet *arp = (const void *)packet;
	if (size < sizeof *arp || arp->link_type != htobe16(ARP_ETHERNET) ||
	    arp->protocol != htobe16(ETHERNET_IPV4) || arp->link_size != MAC_BYTES ||
	    arp->protocol_size != IPV4_BYTES || is_group(arp->sender_mac))
		return junk(DROP_BAD_FRAME);
	if (arp->target_ip != station->ipv4)
		return junk(DROP_NOT_FOR_US);
	if (arp->operation != htobe16(ARP_REQUEST))
		return junk(DROP_OTHER_PROTOCOL);
	return (struct verdict){.kind = FRAME_ARP_REQUEST};
}

struct verdict classify(const struct station *station, uint8_t *frame, size_t size,
			unsigned nic_findings, struct inbound *datagram)
{
	const struct ethernet_header *ethernet = (const void *)frame;
	if (size < sizeof *ethernet || is_group(ethernet->from))
		return junk(DROP_BAD_FRAME);
	bool to_us = memcmp(ethernet->to, station->mac, MAC_BYTES) == 0;
	uint8_t *packet = frame + sizeof *ethernet;
	size -= sizeof *ethernet;

	if (to_us && ethernet->type == htobe16(ETHERNET_IPV4)) {
		memcpy(datagram->from.link, ethernet->from, MAC_BYTES);
		return classify_ipv4(station, packet, size, nic_findings, datagram);
	}
	if ((to_us || is_group(ethernet->to)) && ethernet->type == htobe16(ETHERNET_ARP))
		return classify_arp(station, packet, size);
	return junk(to_us ? DROP_OTHER_PROTOCOL : DROP_NOT_FOR_US);
}
