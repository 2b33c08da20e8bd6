/* IPv4's share of the answers: ARP and echo. */
#include "dataplane/net/responder.h"

#include "dataplane/net/checksum.h"
#include "protocol/numbers.h"

static const uint8_t EVERYONE[MAC_BYTES] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

static void write_arp(const struct station *station, struct link_frame *frame, uint16_t operation,
		      const uint8_t to[MAC_BYTES], uint32_t target_ip)
{
	struct arp_packet *arp = station_begin_frame(station, frame->bytes, to, ETHERNET_ARP);
	*arp = (struct arp_packet){
		.link_type = htobe16(ARP_ETHERNET),
		.protocol = htobe16(ETHERNET_IPV4),
		.link_size = MAC_BYTES,
		.protocol_size = IPV4_BYTES,
		.operation = htobe16(operation),
		.sender_ip = station->ipv4,
		.target_ip = target_ip,
	};
	memcpy(arp->sender_mac, station->mac, MAC_BYTES);
	if (operation == ARP_REPLY)
		memcpy(arp->target_mac, to, MAC_BYTES);
	frame->size = (size_t)((uint8_t *)(arp + 1) - frame->bytes);
}

void announce_ipv4(const struct station *station, struct link_frame *frame)
{
	write_arp(station, frame, ARP_REQUEST, EVERYONE, station->ipv4);
}

void ask_for_gateway(const struct station *station, struct link_frame *frame)
{
	write_arp(station, frame, ARP_REQUEST, EVERYONE, station->gateway);
}

static enum drop hear_arp(const struct hearing *hearing, struct link_frame *answer)
{
	const struct station *station = hearing->station;
	const struct arp_packet *arp = (const void *)hearing->message->data;
	if (arp->sender_ip == station->ipv4) {
		if (memcmp(arp->sender_mac, station->mac, MAC_BYTES) != 0)
			atomic_store(&station->neighbours->rivals[IPV4],
				     mac_to_word(arp->sender_mac));
		return DROP_NOT_FOR_US;
	}
	/* The MAC inside the message counts, not the frame's: under VRRP they differ. */
	bool from_gateway = station->has_gateway[IPV4] && arp->sender_ip == station->gateway;
	if (from_gateway)
		gateway_learn(station->neighbours, IPV4, arp->sender_mac);

	bool for_us = arp->target_ip == station->ipv4;
	if (for_us && arp->operation == htobe16(ARP_REQUEST))
		write_arp(station, answer, ARP_REPLY, arp->sender_mac, arp->sender_ip);
	else if (!from_gateway)
		return for_us ? DROP_OTHER_PROTOCOL : DROP_NOT_FOR_US;
	return NOT_DROPPED;
}

bool ping_is_affordable(const struct hearing *hearing)
{
	const uint64_t cost_us = US_PER_S / PINGS_PER_S;
	uint64_t spent_until_us = max(*hearing->ping_budget_us, hearing->now_us);
	if (spent_until_us - hearing->now_us >= PING_BURST * cost_us)
		return false;
	*hearing->ping_budget_us = spent_until_us + cost_us;
	return true;
}

static enum drop hear_ping(const struct hearing *hearing, struct link_frame *answer)
{
	const struct inbound *request = hearing->message;
	const struct icmp_header *asked = (const void *)request->data;
	if (asked->type != ECHO_REQUEST || asked->code)
		return DROP_OTHER_PROTOCOL;
	if (!ping_is_affordable(hearing))
		return DROP_RATE_LIMITED;

	struct ipv4_header *ip = station_begin_frame(hearing->station, answer->bytes,
						     request->from.link, ETHERNET_IPV4);
	*ip = station_ipv4_header(hearing->station, IPPROTO_ICMP);
	ip->to = ipv4_of(&request->from.address);
	ip->total_size = htobe16((uint16_t)(sizeof *ip + request->size));
	ip->checksum = checksum_finish(checksum_sum(ip, sizeof *ip));

	struct icmp_header *icmp = memcpy(ip + 1, asked, request->size);
	icmp->type = ECHO_REPLY;
	icmp->checksum = 0;
	icmp->checksum = checksum_finish(checksum_sum(icmp, request->size));
	answer->size = (size_t)((uint8_t *)icmp - answer->bytes) + request->size;
	return NOT_DROPPED;
}

enum drop hear(const struct hearing *hearing, struct link_frame *answer)
{
	switch (hearing->verdict.kind) {
	case FRAME_ARP:
		return hear_arp(hearing, answer);
	case FRAME_ICMP:
		return hear_ping(hearing, answer);
	case FRAME_ICMP6:
		return hear_icmp6(hearing, answer);
	default:
		return hearing->verdict.drop;
	}
}
