/* What any host says on its link: ARP, neighbour discovery, MLD and echo. */
#pragma once

#include "dataplane/net/packet_class.h"

struct link_frame {
	size_t size; /* 0 if there is nothing to send */
	uint8_t bytes[ETHERNET_FRAME_BYTES_MAX];
};

/* What comes of a message that was used: a drop reason that is none. */
#define NOT_DROPPED DROP_COUNT

enum { PINGS_PER_S = 1000, PING_BURST = 50 };

/* A message that classify() has passed, and the core that hears it. */
struct hearing {
	const struct station *station;
	struct verdict verdict;
	const struct inbound *message;
	uint64_t now_us;
	uint64_t *ping_budget_us; /* starts at 0, and is the time up to which answers have been
				     spent */
};

/* Learns from a frame that is no datagram, and may write an answer. */
enum drop hear(const struct hearing *hearing, struct link_frame *answer);
enum drop hear_icmp6(const struct hearing *hearing, struct link_frame *answer);

/* One budget serves both families. */
bool ping_is_affordable(const struct hearing *hearing);

/* From these, switches and neighbours learn where an address is now. */
void announce_ipv4(const struct station *station, struct link_frame *frame);
void announce_ipv6(const struct station *station, struct link_frame *frame);

void ask_for_gateway(const struct station *station, struct link_frame *frame);
void ask_for_gateway6(const struct station *station, struct link_frame *frame);

/* Without these, a snooping switch keeps neighbours' questions from the port. */
void report_group_v1(const struct station *station, struct link_frame *frame);
void report_group_v2(const struct station *station, struct link_frame *frame);
void report_joining(const struct station *station, struct link_frame *frame);
