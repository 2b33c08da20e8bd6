/* IPv6's share of the answers: neighbour discovery (RFC 4861), MLD (RFC 2710, 3810) and echo. */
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
struct WIRE_FORMAT subject {
	uint8_t type, code;
	uint16_t checksum;
	uint8_t flags, reserved[3];
	uint8_t target[IPV6_BYTES];
};

struct WIRE_FORMAT discovery {
	struct subject subject;
	uint8_t option, option_units, mac[MAC_BYTES];
};

struct WIRE_FORMAT report_v2 {
	uint8_t type, reserved[5];
	uint16_t record_count;
	uint8_t record_type, no_sources[3];
	uint8_t group[IPV6_BYTES];
};

struct route {
	const uint8_t *from, *to;
	const uint8_t *mac; /* NULL for that of the group `to` */
	uint8_t hop_limit;
};

/* `type` replaces the message's own. */
static void write_icmp6(const struct station *station, struct link_frame *frame, struct route route,
			uint8_t type, const void *message, size_t size)
{
	static const uint8_t ROUTER_ALERT[] = {IPPROTO_ICMPV6, 0, 5, 2, 0, 0, 1, 0};
	size_t alert_size = route.hop_limit == MLD_HOP_LIMIT ? sizeof ROUTER_ALERT : 0;
	const uint8_t group_mac[] = {0x33,         0x33,         route.to[12],
				     route.to[13], route.to[14], route.to[15]};

	struct ipv6_header *ip = station_begin_frame(
		station, frame->bytes, route.mac ? route.mac : group_mac, ETHERNET_IPV6);
	*ip = station_ipv6_header(station, alert_size ? IPPROTO_HOPOPTS : IPPROTO_ICMPV6);
	ip->payload_size = htobe16((uint16_t)(alert_size + size));
	ip->hop_limit = route.hop_limit;
	memcpy(ip->from, route.from, IPV6_BYTES);
	memcpy(ip->to, route.to, IPV6_BYTES);

	struct icmp_header *icmp = memcpy(mempcpy(ip + 1, ROUTER_ALERT, alert_size), message, size);
	icmp->type = type;
	icmp->checksum = 0;
	icmp->checksum = icmp6_checksum(ip, icmp, size);
	frame->size = (size_t)((uint8_t *)icmp - frame->bytes) + size;
}

static void write_discovery(const struct station *station, struct link_frame *frame,
			    struct route route, uint8_t type, uint8_t flags,
			    const uint8_t target[IPV6_BYTES])
{
	struct discovery message = {
		.subject.flags = flags,
		.option = type == SOLICITATION ? OPTION_SOURCE_MAC : OPTION_TARGET_MAC,
		.option_units = 1,
	};
	memcpy(message.subject.target, target, IPV6_BYTES);
	memcpy(message.mac, station->mac, MAC_BYTES);
	route.hop_limit = DISCOVERY_HOP_LIMIT;
	write_icmp6(station, frame, route, type, &message, sizeof message);
}

static void advertise_to_all(const struct station *station, struct link_frame *frame,
			     const uint8_t ip[IPV6_BYTES])
{
	write_discovery(station, frame, (struct route){.from = ip, .to = ALL_NODES}, ADVERTISEMENT,
			FLAG_OVERRIDE, ip);
}

void announce_ipv6(const struct station *station, struct link_frame *frame)
{
	advertise_to_all(station, frame, station->ipv6);
}

void ask_for_gateway6(const struct station *station, struct link_frame *frame)
{
	uint8_t group[IPV6_BYTES];
	solicited_node_group(group, station->gateway6);
	write_discovery(station, frame, (struct route){.from = station->ipv6, .to = group},
			SOLICITATION, 0, station->gateway6);
}

void report_group_v1(const struct station *station, struct link_frame *frame)
{
	struct subject report = {0};
	memcpy(report.target, station->group, IPV6_BYTES);
	struct route route = {station->link_local, station->group, NULL, MLD_HOP_LIMIT};
	write_icmp6(station, frame, route, MLD_REPORT_V1, &report, sizeof report);
}

static void write_report_v2(const struct station *station, struct link_frame *frame,
			    uint8_t record_type)
{
	static const uint8_t MLD_ROUTERS[IPV6_BYTES] = {0xff, 0x02, [15] = 0x16};
	struct report_v2 report = {.record_count = htobe16(1), .record_type = record_type};
	memcpy(report.group, station->group, IPV6_BYTES);
	struct route route = {station->link_local, MLD_ROUTERS, NULL, MLD_HOP_LIMIT};
	write_icmp6(station, frame, route, MLD_REPORT_V2, &report, sizeof report);
}

void report_group_v2(const struct station *station, struct link_frame *frame)
{
	write_report_v2(station, frame, RECORD_IS_LISTENING);
}

void report_joining(const struct station *station, struct link_frame *frame)
{
	write_report_v2(station, frame, RECORD_STARTS_LISTENING);
}

/* False unless the message is sound. `mac` is left alone if it has no such option. */
static bool read_discovery(const struct hearing *hearing, uint8_t option, const uint8_t **mac)
{
	struct reader reader = reader_of(hearing->message->data, hearing->message->size);
	read_bytes(&reader, sizeof(struct subject));
	if (reader.failed || hearing->verdict.hop_limit != DISCOVERY_HOP_LIMIT)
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

static bool is_ours(const struct station *station, const uint8_t ip[IPV6_BYTES])
{
	return ipv6_equal(ip, station->ipv6) || ipv6_equal(ip, station->link_local);
}

static bool is_gateway(const struct station *station, const uint8_t ip[IPV6_BYTES])
{
	return station->has_gateway[IPV6] && ipv6_equal(ip, station->gateway6);
}

static enum drop hear_solicitation(const struct hearing *hearing, struct link_frame *answer)
{
	const struct station *station = hearing->station;
	const struct subject *asked = (const void *)hearing->message->data;
	const struct peer *from = &hearing->message->from;
	const uint8_t *mac = NULL;
	if (!read_discovery(hearing, OPTION_SOURCE_MAC, &mac))
		return DROP_BAD_FRAME;
	if (!is_ours(station, asked->target))
		return DROP_NOT_FOR_US;
	/* A host that wonders whether it may take the address has none to be answered at. */
	if (ipv6_is_unspecified(from->address.ip)) {
		advertise_to_all(station, answer, asked->target);
		return NOT_DROPPED;
	}
	if (mac && is_gateway(station, from->address.ip))
		gateway_learn(station->neighbours, IPV6, mac);
	struct route back = {asked->target, from->address.ip, mac ? mac : from->link, 0};
	write_discovery(station, answer, back, ADVERTISEMENT, FLAG_SOLICITED | FLAG_OVERRIDE,
			asked->target);
	return NOT_DROPPED;
}

static enum drop hear_advertisement(const struct hearing *hearing)
{
	const struct station *station = hearing->station;
	const struct subject *told = (const void *)hearing->message->data;
	const uint8_t *mac = NULL;
	if (!read_discovery(hearing, OPTION_TARGET_MAC, &mac))
		return DROP_BAD_FRAME;
	if (mac && is_ours(station, told->target) && memcmp(mac, station->mac, MAC_BYTES) != 0)
		atomic_store(&station->neighbours->rivals[IPV6], mac_to_word(mac));
	if (!mac || !is_gateway(station, told->target) ||
	    !(told->flags & (FLAG_SOLICITED | FLAG_OVERRIDE)))
		return DROP_NOT_FOR_US;
	gateway_learn(station->neighbours, IPV6, mac);
	return NOT_DROPPED;
}

/* The report is left to the main thread's next round, so a flood of queries gets only a few. */
static enum drop hear_query(const struct hearing *hearing)
{
	const struct inbound *message = hearing->message;
	const struct subject *query = (const void *)message->data;
	bool is_v2 = message->size >= MLD_QUERY_V2_BYTES_MIN;
	if ((!is_v2 && message->size != sizeof *query) ||
	    hearing->verdict.hop_limit != MLD_HOP_LIMIT ||
	    !ipv6_is_link_local(message->from.address.ip))
		return DROP_BAD_FRAME;
	if (!ipv6_is_unspecified(query->target) &&
	    !ipv6_equal(query->target, hearing->station->group))
		return DROP_NOT_FOR_US;
	atomic_store(&hearing->station->neighbours->mld_query,
		     is_v2 ? MLD_VERSION_2 : MLD_VERSION_1);
	return NOT_DROPPED;
}

static enum drop hear_ping6(const struct hearing *hearing, struct link_frame *answer)
{
	const struct station *station = hearing->station;
	const struct inbound *request = hearing->message;
	if (hearing->verdict.destination == TO_GROUP)
		return DROP_NOT_FOR_US;
	if (ipv6_is_unspecified(request->from.address.ip))
		return DROP_BAD_FRAME;
	if (!ping_is_affordable(hearing))
		return DROP_RATE_LIMITED;
	const uint8_t *asked_at =
		hearing->verdict.destination == TO_ADDRESS ? station->ipv6 : station->link_local;
	struct route back = {asked_at, request->from.address.ip, request->from.link, HOP_LIMIT};
	write_icmp6(station, answer, back, ECHO6_REPLY, request->data, request->size);
	return NOT_DROPPED;
}

enum drop hear_icmp6(const struct hearing *hearing, struct link_frame *answer)
{
	const struct icmp_header *icmp = (const void *)hearing->message->data;
	if (icmp->code)
		return DROP_OTHER_PROTOCOL;
	switch (icmp->type) {
	case SOLICITATION:
		return hear_solicitation(hearing, answer);
	case ADVERTISEMENT:
		return hear_advertisement(hearing);
	case MLD_QUERY:
		return hear_query(hearing);
	case ECHO6_REQUEST:
		return hear_ping6(hearing, answer);
	default:
		return DROP_OTHER_PROTOCOL;
	}
}
