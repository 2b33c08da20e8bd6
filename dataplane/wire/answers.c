#include "dataplane/wire/answers.h"

#include "dataplane/wire/checksum.h"
#include "protocol/limits.h"

/* `to` may be the frame's own source. Returns what follows the header. */
static void *write_ethernet(const struct station *station, uint8_t *frame,
			    const uint8_t to[MAC_BYTES], uint16_t type)
{
	struct ethernet_header *ethernet = (void *)frame;
	memcpy(ethernet->to, to, MAC_BYTES);
	memcpy(ethernet->from, station->mac, MAC_BYTES);
	ethernet->type = htobe16(type);
	return ethernet + 1;
}

static struct arp_packet arp_from(const struct station *station, uint16_t operation,
				  uint32_t target_ip)
{
	struct arp_packet arp = {
		.link_type = htobe16(ARP_ETHERNET),
		.protocol = htobe16(ETHERNET_IPV4),
		.link_size = MAC_BYTES,
		.protocol_size = IPV4_BYTES,
		.operation = htobe16(operation),
		.sender_ip = station->ipv4,
		.target_ip = target_ip,
	};
	memcpy(arp.sender_mac, station->mac, MAC_BYTES);
	return arp;
}

static size_t write_arp(const struct station *station, uint8_t *frame, const uint8_t to[MAC_BYTES],
			const struct arp_packet *arp)
{
	memcpy(write_ethernet(station, frame, to, ETHERNET_ARP), arp, sizeof *arp);
	return sizeof(struct ethernet_header) + sizeof *arp;
}

size_t answer_arp(const struct station *station, uint8_t *frame)
{
	const struct arp_packet *request = (const void *)(frame + sizeof(struct ethernet_header));
	struct arp_packet reply = arp_from(station, ARP_REPLY, request->sender_ip);
	memcpy(reply.target_mac, request->sender_mac, MAC_BYTES);
	return write_arp(station, frame, reply.target_mac, &reply);
}

size_t announce_address(const struct station *station, uint8_t *frame)
{
	static const uint8_t EVERYONE[MAC_BYTES] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
	struct arp_packet request = arp_from(station, ARP_REQUEST, station->ipv4);
	return write_arp(station, frame, EVERYONE, &request);
}

size_t answer_ping(const struct station *station, uint8_t *frame)
{
	const struct ethernet_header *request = (const void *)frame;
	struct ipv4_header *ip = write_ethernet(station, frame, request->from, ETHERNET_IPV4);
	ip->to = ip->from;
	ip->from = station->ipv4;
	ip->hop_limit = HOP_LIMIT;
	ip->checksum = 0;
	ip->checksum = checksum_finish(checksum_sum(ip, sizeof *ip));

	size_t total_size = be16toh(ip->total_size);
	struct icmp_header *icmp = (void *)(ip + 1);
	icmp->type = ECHO_REPLY;
	icmp->checksum = 0;
	icmp->checksum = checksum_finish(checksum_sum(icmp, total_size - sizeof *ip));
	return sizeof *request + total_size;
}

bool ping_is_affordable(uint64_t *budget_us, uint64_t now_us)
{
	const uint64_t cost_us = US_PER_S / PINGS_PER_S;
	if (*budget_us < now_us)
		*budget_us = now_us;
	if (*budget_us - now_us >= PING_BURST * cost_us)
		return false;
	*budget_us += cost_us;
	return true;
}
