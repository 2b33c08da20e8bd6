/* What a host must send on its link: ARP, neighbour discovery, MLD and echo. */
#pragma once

#include "dataplane/net/packet_class.h"

struct link_packet {
	size_t size; /* 0 if there is nothing to send */
	uint8_t bytes[ETHERNET_FRAME_BYTES_MAX];
};

/* What comes of a message that was used: a drop reason that is none. */
#define NOT_DROPPED DROP_COUNT

enum { PINGS_PER_S = 1000, PING_BURST = 50 };

/* A message that classify() has passed, and what the worker needs to answer it. */
struct responder_input {
	const struct netif *netif;
	struct packet_class class;
	const struct inbound *message;
	uint64_t now_us;
	uint64_t *ping_budget_us; /* a token bucket, as the time up to which it is spent */
};

/* Learns from a packet that is no datagram, and may write a reply. */
enum drop respond(const struct responder_input *input, struct link_packet *reply);
enum drop icmp6_input(const struct responder_input *input, struct link_packet *reply);

/* One budget serves both families. */
bool take_ping_token(const struct responder_input *input);

/* From these, switches and neighbours learn where an address is now. */
void announce_ipv4(const struct netif *netif, struct link_packet *out);
void announce_ipv6(const struct netif *netif, struct link_packet *out);

void probe_gateway(const struct netif *netif, struct link_packet *out);
void probe_gateway6(const struct netif *netif, struct link_packet *out);

/* Without these, a snooping switch keeps neighbour solicitations from the port. */
void report_group_v1(const struct netif *netif, struct link_packet *out);
void report_group_v2(const struct netif *netif, struct link_packet *out);
void report_joining(const struct netif *netif, struct link_packet *out);
