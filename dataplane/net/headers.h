/* Headers as they lie in a frame, in network byte order. */
#pragma once

#include <endian.h>
#include <netinet/in.h>

#include "protocol/address.h"
#include "protocol/cursor.h"

#define WIRE_FORMAT __attribute__((packed, may_alias))

enum { MAC_BYTES = 6, IPV4_BYTES = 4, IPV6_BYTES = 16, MTU_BYTES = 1500 };

enum {
	ETHERNET_IPV4 = 0x0800,
	ETHERNET_ARP = 0x0806,
	ETHERNET_VLAN = 0x8100,
	ETHERNET_IPV6 = 0x86dd
};

struct WIRE_FORMAT ethernet_header {
	uint8_t to[MAC_BYTES], from[MAC_BYTES];
	uint16_t type;
};

enum { VLAN_ID_MASK = 0x0fff };

/* Follows an Ethernet header of type ETHERNET_VLAN. */
struct WIRE_FORMAT vlan_tag {
	uint16_t id, type;
};

enum {
	LINK_HEADER_BYTES_MAX = sizeof(struct ethernet_header) + sizeof(struct vlan_tag),
	ETHERNET_FRAME_BYTES_MAX = LINK_HEADER_BYTES_MAX + MTU_BYTES,
};

static inline bool mac_is_group(const uint8_t mac[MAC_BYTES])
{
	return mac[0] & 1;
}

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

struct WIRE_FORMAT ipv6_header {
	uint32_t version_class_and_flow;
	uint16_t payload_size;
	uint8_t next_header, hop_limit;
	uint8_t from[IPV6_BYTES], to[IPV6_BYTES];
};

enum { ECHO_REPLY = 0, ECHO_REQUEST = 8, ECHO6_REQUEST = 128, ECHO6_REPLY = 129 };

struct WIRE_FORMAT icmp_header {
	uint8_t type, code;
	uint16_t checksum;
	uint32_t rest;
};

struct WIRE_FORMAT udp_header {
	uint16_t from, to, size, checksum;
};

/* Where the IPv4 address is in a mapped one. */
enum { IPV4_OFFSET = 12 };

static inline uint32_t ipv4_of(const struct address *address)
{
	uint32_t ip;
	memcpy(&ip, address->ip + IPV4_OFFSET, sizeof ip);
	return ip;
}

static const uint8_t MAPPED_PREFIX[IPV4_OFFSET] = {[10] = 0xff, 0xff};

/* address_is_ipv4(), inlined for the packet path. */
static inline bool is_mapped(const uint8_t ip[IPV6_BYTES])
{
	return memcmp(ip, MAPPED_PREFIX, IPV4_OFFSET) == 0;
}

static inline bool ipv6_equal(const uint8_t a[IPV6_BYTES], const uint8_t b[IPV6_BYTES])
{
	return memcmp(a, b, IPV6_BYTES) == 0;
}

static inline bool ipv6_is_unspecified(const uint8_t ip[IPV6_BYTES])
{
	return ipv6_equal(ip, (const uint8_t[IPV6_BYTES]){0});
}

static inline bool ipv6_is_link_local(const uint8_t ip[IPV6_BYTES])
{
	return ip[0] == 0xfe && (ip[1] & 0xc0) == 0x80;
}

static const uint8_t ALL_NODES[IPV6_BYTES] = {0xff, 0x02, [15] = 1};
