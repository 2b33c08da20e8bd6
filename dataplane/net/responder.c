/* IPv4's half of the responder: ARP and echo. */
#include "dataplane/net/responder.h"

#include <assert.h>

#include "dataplane/net/checksum.h"
#include "protocol/numbers.h"

static const uint8_t BROADCAST[MAC_BYTES] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

static void write_arp(const struct netif *netif, struct link_packet *out, uint16_t operation,
		      const uint8_t to[MAC_BYTES], uint32_t target_ip)
{
	struct arp_packet *arp = netif_write_ethernet(netif, out->bytes, to, ETHERNET_ARP);
	*arp = (struct arp_packet){
		.link_type = htobe16(ARP_ETHERNET),
		.protocol = htobe16(ETHERNET_IPV4),
		.link_size = MAC_BYTES,
		.protocol_size = IPV4_BYTES,
		.operation = htobe16(operation),
		.sender_ip = netif->ipv4,
		.target_ip = target_ip,
	};
	memcpy(arp->sender_mac, netif->mac, MAC_BYTES);
	if (operation == ARP_REPLY)
		memcpy(arp->target_mac, to, MAC_BYTES);
	out->size = (size_t)((uint8_t *)(arp + 1) - out->bytes);
}

void announcement_write(enum announcement kind, const struct netif *netif, struct link_packet *out)
{
	if (kind == ANNOUNCE_ADDRESS)
		write_arp(netif, out, ARP_REQUEST, BROADCAST, netif->ipv4);
	else if (kind == ANNOUNCE_GATEWAY_PROBE)
		write_arp(netif, out, ARP_REQUEST, BROADCAST, netif->gateway);
	else
		announcement_write6(kind, netif, out);
}

static enum drop arp_input(const struct responder_input *input, struct link_packet *reply)
{
	const struct netif *netif = input->netif;
	const struct arp_packet *arp = (const void *)input->message->data;
	if (arp->sender_ip == netif->ipv4) {
		if (memcmp(arp->sender_mac, netif->mac, MAC_BYTES) != 0)
			atomic_store(&netif->neighbours->conflicts[IPV4],
				     mac_to_word(arp->sender_mac));
		return DROP_NOT_FOR_US;
	}
	/* The MAC inside the message counts, not the frame's: under VRRP they differ. */
	bool from_gateway = netif->has_gateway[IPV4] && arp->sender_ip == netif->gateway;
	if (from_gateway)
		gateway_learn(netif->neighbours, IPV4, arp->sender_mac);

	bool for_us = arp->target_ip == netif->ipv4;
	if (for_us && arp->operation == htobe16(ARP_REQUEST))
		write_arp(netif, reply, ARP_REPLY, arp->sender_mac, arp->sender_ip);
	else if (!from_gateway)
		return for_us ? DROP_OTHER_PROTOCOL : DROP_NOT_FOR_US;
	return NOT_DROPPED;
}

bool take_ping_token(const struct responder_input *input)
{
	const uint64_t cost_us = US_PER_S / PINGS_PER_S;
	uint64_t spent_until_us = max(*input->ping_budget_us, input->now_us);
	if (spent_until_us - input->now_us >= PING_BURST * cost_us)
		return false;
	*input->ping_budget_us = spent_until_us + cost_us;
	return true;
}

static enum drop echo_input(const struct responder_input *input, struct link_packet *reply)
{
	assert(sizeof(struct ipv4_header) + input->message->size <= MTU_BYTES);
	const struct inbound *request = input->message;
	const struct icmp_header *asked = (const void *)request->data;
	if (asked->type != ECHO_REQUEST || asked->code)
		return DROP_OTHER_PROTOCOL;
	if (!take_ping_token(input))
		return DROP_RATE_LIMITED;

	struct ipv4_header *ip =
		netif_write_ethernet(input->netif, reply->bytes, request->from.link, ETHERNET_IPV4);
	*ip = netif_ipv4_header(input->netif, IPPROTO_ICMP);
	ip->to = ipv4_of(&request->from.address);
	ip->total_size = htobe16((uint16_t)(sizeof *ip + request->size));
	ip->checksum = checksum_finish(checksum_sum(ip, sizeof *ip));

	struct icmp_header *icmp = memcpy(ip + 1, asked, request->size);
	icmp->type = ECHO_REPLY;
	icmp->checksum = 0;
	icmp->checksum = checksum_finish(checksum_sum(icmp, request->size));
	reply->size = (size_t)((uint8_t *)icmp - reply->bytes) + request->size;
	return NOT_DROPPED;
}

enum drop respond(const struct responder_input *input, struct link_packet *reply)
{
	assert(input->parsed.kind != PACKET_DATAGRAM);
	switch (input->parsed.kind) {
	case PACKET_ARP:
		return arp_input(input, reply);
	case PACKET_ICMP:
		return echo_input(input, reply);
	case PACKET_ICMP6:
		return icmp6_input(input, reply);
	default:
		return input->parsed.drop;
	}
}
