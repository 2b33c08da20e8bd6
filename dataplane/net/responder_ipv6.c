/* IPv6's half of the responder: neighbour discovery (RFC 4861), MLD (RFC 2710, 3810) and echo. */
#include <assert.h>

#include "dataplane/net/checksum.h"
#include "dataplane/net/responder.h"

enum {
	MLD_QUERY = 130,
	MLD_REPORT_V1 = 131,
	SOLICITATION = 135,
	ADVERTISEMENT = 136,
	MLD_REPORT_V2 = 143
};

/* Only a packet that no router has forwarded still has the highest limit. */
enum { DISCOVERY_HOP_LIMIT = 255, MLD_HOP_LIMIT = 1 };

enum { FLAG_SOLICITED = 0x40, FLAG_OVERRIDE = 0x20 };
enum { OPTION_SOURCE_MAC = 1, OPTION_TARGET_MAC = 2, OPTION_UNIT_BYTES = 8 };
enum { MLD_QUERY_V2_BYTES_MIN = 28, RECORD_IS_LISTENING = 2, RECORD_STARTS_LISTENING = 4 };

/* Solicitations, advertisements, queries and version 1 reports all begin so. */
struct WIRE_FORMAT target_message {
	uint8_t type, code;
	uint16_t checksum;
	uint8_t flags, reserved[3];
	uint8_t target[IPV6_BYTES];
};

struct WIRE_FORMAT discovery {
	struct target_message head;
	uint8_t option, option_units, mac[MAC_BYTES];
};

struct WIRE_FORMAT report_v2 {
	uint8_t type, reserved[5];
	uint16_t record_count;
	uint8_t record_type, no_sources[3];
	uint8_t group[IPV6_BYTES];
};

struct ipv6_route {
	const uint8_t *from, *to;
	const uint8_t *mac; /* NULL for that of the group `to` */
	uint8_t hop_limit;
};

/* `type` replaces the message's own. */
static void write_icmp6(const struct netif *netif, struct link_packet *out, struct ipv6_route route,
			uint8_t type, const void *message, size_t size)
{
	static const uint8_t ROUTER_ALERT[] = {IPPROTO_ICMPV6, 0, 5, 2, 0, 0, 1, 0};
	size_t alert_size = route.hop_limit == MLD_HOP_LIMIT ? sizeof ROUTER_ALERT : 0;
	assert(sizeof(struct ipv6_header) + alert_size + size <= MTU_BYTES);
	const uint8_t group_mac[] = {0x33,         0x33,         route.to[12],
				     route.to[13], route.to[14], route.to[15]};

	struct ipv6_header *ip = netif_write_ethernet(
		netif, out->bytes, route.mac ? route.mac : group_mac, ETHERNET_IPV6);
	*ip = netif_ipv6_header(netif, alert_size ? IPPROTO_HOPOPTS : IPPROTO_ICMPV6);
	ip->payload_size = htobe16((uint16_t)(alert_size + size));
	ip->hop_limit = route.hop_limit;
	memcpy(ip->from, route.from, IPV6_BYTES);
	memcpy(ip->to, route.to, IPV6_BYTES);

	struct icmp_header *icmp = memcpy(mempcpy(ip + 1, ROUTER_ALERT, alert_size), message, size);
	icmp->type = type;
	icmp->checksum = 0;
	icmp->checksum = icmp6_checksum(ip, icmp, size);
	out->size = (size_t)((uint8_t *)icmp - out->bytes) + size;
}

static void write_discovery(const struct netif *netif, struct link_packet *out,
			    struct ipv6_route route, uint8_t type, uint8_t flags,
			    const uint8_t target[IPV6_BYTES])
{
	struct discovery message = {
		.head.flags = flags,
		.option = type == SOLICITATION ? OPTION_SOURCE_MAC : OPTION_TARGET_MAC,
		.option_units = 1,
	};
	memcpy(message.head.target, target, IPV6_BYTES);
	memcpy(message.mac, netif->mac, MAC_BYTES);
	route.hop_limit = DISCOVERY_HOP_LIMIT;
	write_icmp6(netif, out, route, type, &message, sizeof message);
}

static void advertise_to_all(const struct netif *netif, struct link_packet *out,
			     const uint8_t ip[IPV6_BYTES])
{
	write_discovery(netif, out, (struct ipv6_route){.from = ip, .to = ALL_NODES}, ADVERTISEMENT,
			FLAG_OVERRIDE, ip);
}

static void probe_gateway6(const struct netif *netif, struct link_packet *out)
{
	uint8_t group[IPV6_BYTES];
	solicited_node_group(group, netif->gateway6);
	write_discovery(netif, out, (struct ipv6_route){.from = netif->ipv6, .to = group},
			SOLICITATION, 0, netif->gateway6);
}

static void write_report_v1(const struct netif *netif, struct link_packet *out)
{
	struct target_message report = {0};
	memcpy(report.target, netif->group, IPV6_BYTES);
	struct ipv6_route route = {netif->link_local, netif->group, NULL, MLD_HOP_LIMIT};
	write_icmp6(netif, out, route, MLD_REPORT_V1, &report, sizeof report);
}

static void write_report_v2(const struct netif *netif, struct link_packet *out, uint8_t record_type)
{
	static const uint8_t MLD_ROUTERS[IPV6_BYTES] = {0xff, 0x02, [15] = 0x16};
	struct report_v2 report = {.record_count = htobe16(1), .record_type = record_type};
	memcpy(report.group, netif->group, IPV6_BYTES);
	struct ipv6_route route = {netif->link_local, MLD_ROUTERS, NULL, MLD_HOP_LIMIT};
	write_icmp6(netif, out, route, MLD_REPORT_V2, &report, sizeof report);
}

void announcement_write6(enum announcement kind, const struct netif *netif, struct link_packet *out)
{
	assert(kind < ANNOUNCEMENT_KINDS);
	if (kind == ANNOUNCE_ADDRESS6)
		advertise_to_all(netif, out, netif->ipv6);
	else if (kind == ANNOUNCE_GATEWAY6_PROBE)
		probe_gateway6(netif, out);
	else if (kind == ANNOUNCE_REPORT_V1)
		write_report_v1(netif, out);
	else
		write_report_v2(netif, out,
				kind == ANNOUNCE_JOIN_GROUP ? RECORD_STARTS_LISTENING
							    : RECORD_IS_LISTENING);
}

/* False unless the message is valid. `mac` is left alone if it has no such option. */
static bool read_discovery(const struct responder_input *input, uint8_t option, const uint8_t **mac)
{
	struct reader reader = reader_of(input->message->data, input->message->size);
	read_bytes(&reader, sizeof(struct target_message));
	if (reader.failed || input->parsed.hop_limit != DISCOVERY_HOP_LIMIT)
		return false;
	while (reader_left(&reader)) {
		const uint8_t *at = reader.at;
		size_t size = reader_left(&reader) < 2 ? 0 : (size_t)at[1] * OPTION_UNIT_BYTES;
		if (!size || size > reader_left(&reader))
			return false;
		if (at[0] == option)
			*mac = at + 2;
		read_bytes(&reader, size);
	}
	return !*mac || !mac_is_group(*mac);
}

static bool is_ours(const struct netif *netif, const uint8_t ip[IPV6_BYTES])
{
	return ipv6_equal(ip, netif->ipv6) || ipv6_equal(ip, netif->link_local);
}

static bool is_gateway(const struct netif *netif, const uint8_t ip[IPV6_BYTES])
{
	return netif->has_gateway[IPV6] && ipv6_equal(ip, netif->gateway6);
}

static enum drop solicitation_input(const struct responder_input *input, struct link_packet *reply)
{
	const struct netif *netif = input->netif;
	const struct target_message *asked = (const void *)input->message->data;
	const struct peer *from = &input->message->from;
	const uint8_t *mac = NULL;
	if (!read_discovery(input, OPTION_SOURCE_MAC, &mac))
		return DROP_BAD_FRAME;
	if (!is_ours(netif, asked->target))
		return DROP_NOT_FOR_US;
	/* A host that wonders whether it may take the address has none to be answered at. */
	if (ipv6_is_unspecified(from->address.ip)) {
		advertise_to_all(netif, reply, asked->target);
		return NOT_DROPPED;
	}
	if (mac && is_gateway(netif, from->address.ip))
		gateway_learn(netif->neighbours, IPV6, mac);
	struct ipv6_route back = {asked->target, from->address.ip, mac ? mac : from->link, 0};
	write_discovery(netif, reply, back, ADVERTISEMENT, FLAG_SOLICITED | FLAG_OVERRIDE,
			asked->target);
	return NOT_DROPPED;
}

static enum drop advertisement_input(const struct responder_input *input)
{
	const struct netif *netif = input->netif;
	const struct target_message *told = (const void *)input->message->data;
	const uint8_t *mac = NULL;
	if (!read_discovery(input, OPTION_TARGET_MAC, &mac))
		return DROP_BAD_FRAME;
	if (mac && is_ours(netif, told->target) && memcmp(mac, netif->mac, MAC_BYTES) != 0)
		atomic_store(&netif->neighbours->conflicts[IPV6], mac_to_word(mac));
	if (!mac || !is_gateway(netif, told->target) ||
	    !(told->flags & (FLAG_SOLICITED | FLAG_OVERRIDE)))
		return DROP_NOT_FOR_US;
	gateway_learn(netif->neighbours, IPV6, mac);
	return NOT_DROPPED;
}

/* The report is left to the main thread's next round, so a flood of queries gets only a few. */
static enum drop mld_query_input(const struct responder_input *input)
{
	const struct inbound *message = input->message;
	const struct target_message *query = (const void *)message->data;
	bool is_v2 = message->size >= MLD_QUERY_V2_BYTES_MIN;
	if ((!is_v2 && message->size != sizeof *query) ||
	    input->parsed.hop_limit != MLD_HOP_LIMIT ||
	    !ipv6_is_link_local(message->from.address.ip))
		return DROP_BAD_FRAME;
	if (!ipv6_is_unspecified(query->target) && !ipv6_equal(query->target, input->netif->group))
		return DROP_NOT_FOR_US;
	atomic_store(&input->netif->neighbours->mld_query, is_v2 ? MLD_VERSION_2 : MLD_VERSION_1);
	return NOT_DROPPED;
}

static enum drop echo6_input(const struct responder_input *input, struct link_packet *reply)
{
	const struct netif *netif = input->netif;
	const struct inbound *request = input->message;
	if (input->parsed.destination == TO_GROUP)
		return DROP_NOT_FOR_US;
	if (ipv6_is_unspecified(request->from.address.ip))
		return DROP_BAD_FRAME;
	if (!take_ping_token(input))
		return DROP_RATE_LIMITED;
	const uint8_t *asked_at =
		input->parsed.destination == TO_ADDRESS ? netif->ipv6 : netif->link_local;
	struct ipv6_route back = {asked_at, request->from.address.ip, request->from.link,
				  HOP_LIMIT};
	write_icmp6(netif, reply, back, ECHO6_REPLY, request->data, request->size);
	return NOT_DROPPED;
}

enum drop icmp6_input(const struct responder_input *input, struct link_packet *reply)
{
	const struct icmp_header *icmp = (const void *)input->message->data;
	if (icmp->code)
		return DROP_OTHER_PROTOCOL;
	switch (icmp->type) {
	case SOLICITATION:
		return solicitation_input(input, reply);
	case ADVERTISEMENT:
		return advertisement_input(input);
	case MLD_QUERY:
		return mld_query_input(input);
	case ECHO6_REQUEST:
		return echo6_input(input, reply);
	default:
		return DROP_OTHER_PROTOCOL;
	}
}
