/* Headers as they lie in a frame, in network byte order, and the relay's own place on the wire. */
#pragma once

#include <endian.h>
#include <netinet/in.h>

#include "protocol/address.h"

#define WIRE_FORMAT __attribute__((packed, may_alias))

enum { MAC_BYTES = 6, IPV4_BYTES = 4 };

enum { ETHERNET_IPV4 = 0x0800, ETHERNET_ARP = 0x0806 };

struct WIRE_FORMAT ethernet_header {
	uint8_t to[MAC_BYTES], from[MAC_BYTES];
	uint16_t type;
};

enum { ARP_ETHERNET = 1, ARP_REQUEST = 1, ARP_REPLY = 2 };

struct WIRE_FORMAT arp_packet {
	uint16_t link_type, protocol;
	uint8_t link_size, protocol_size;
	uint16_t operation;
	uint8_t sender_mac[MAC_BYTES];
	uint32_t sender_ip;
	uint8_t target_mac[MAC_BYTES];
	uint32_t target_ip;
};

enum {
	IPV4_WITHOUT_OPTIONS = 0x45,
	IPV4_DONT_FRAGMENT = 0x4000,
	IPV4_FRAGMENT_MASK = 0x3fff,
	HOP_LIMIT = 64,
};

struct WIRE_FORMAT ipv4_header {
	uint8_t version_and_size, traffic_class;
	uint16_t total_size, id, fragment;
	uint8_t hop_limit, protocol;
	uint16_t checksum;
	uint32_t from, to;
};

enum { ECHO_REPLY = 0, ECHO_REQUEST = 8 };

struct WIRE_FORMAT icmp_header {
	uint8_t type, code;
	uint16_t checksum;
	uint32_t rest;
};

struct WIRE_FORMAT udp_header {
	uint16_t from, to, size, checksum;
};

struct station {
	uint8_t mac[MAC_BYTES];
	uint32_t ipv4; /* network order */
	/* Core i owns first_port + i. */
	uint16_t first_port, port_count;
};

/* Where the IPv4 address is in a mapped one. */
enum { IPV4_OFFSET = 12 };

static inline uint32_t ipv4_of(const struct address *address)
{
	uint32_t ip;
	__builtin_memcpy(&ip, address->ip + IPV4_OFFSET, sizeof ip);
	return ip;
}
