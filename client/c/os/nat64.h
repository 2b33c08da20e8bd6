/* The IPv6 addresses at which a NAT64 offers IPv4 hosts (RFC 6052). */
#pragma once

#include "client/c/include/tickrelay.h"

struct nat64 {
	uint8_t prefix[16]; /* zero past `prefix_bytes` */
	unsigned prefix_bytes;
};

extern const struct nat64 NAT64_WELL_KNOWN;

/* From an IPv6 address of ipv4only.arpa (RFC 7050). False, and no change, if it is not one. */
bool nat64_learn(struct nat64 *nat64, const uint8_t ip[16]);

tickrelay_address nat64_translate(const struct nat64 *nat64, const tickrelay_address *ipv4);
