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
	struct packet_class parsed;
	const struct inbound *message;
	uint64_t now_us;
	uint64_t *ping_budget_us; /* a token bucket, as the time up to which it is spent */
};

/* Learns from a packet that is no datagram, and may write a reply. */
enum drop respond(const struct responder_input *input, struct link_packet *reply);
enum drop icmp6_input(const struct responder_input *input, struct link_packet *reply);

/* One budget serves both families. */
bool take_ping_token(const struct responder_input *input);

/* In the order of sending: a switch must know the group before neighbours ask there. */
enum announcement {
	ANNOUNCE_JOIN_GROUP, /* MLD, or a snooping switch keeps solicitations from the port */
	ANNOUNCE_REPORT_V1,
	ANNOUNCE_REPORT_V2,
	ANNOUNCE_ADDRESS,
	ANNOUNCE_ADDRESS6,
	ANNOUNCE_GATEWAY_PROBE,
	ANNOUNCE_GATEWAY6_PROBE,
	ANNOUNCEMENT_KINDS,
};

void announcement_write(enum announcement kind, const struct netif *netif, struct link_packet *out);
void announcement_write6(enum announcement kind, const struct netif *netif,
			 struct link_packet *out);
