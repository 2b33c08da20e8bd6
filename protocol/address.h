/* A UDP endpoint of either family. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/limits.h"

enum { ADDRESS_TEXT_BYTES = 56, MAPPED_IPV4_AT = 12 };

struct address {
	uint8_t ip[16]; /* IPv4 is mapped: ::ffff:a.b.c.d */
	uint16_t port;  /* host order */
};

/* Where one core of a node is reached. */
struct node_addresses {
	uint32_t count;
	struct address addresses[TICKET_ADDRESSES_MAX];
};

struct address address_from_ipv4(const uint8_t ip[4], uint16_t port);
bool ip_is_ipv4(const uint8_t ip[16]);
bool address_is_ipv4(const struct address *address);

enum address_scope { SCOPE_LOOPBACK, SCOPE_PRIVATE, SCOPE_GLOBAL };

enum address_scope address_scope(const struct address *address);

/* "203.0.113.10:7700" or "[2001:db8::1]:7700". Returns `text`. */
const char *address_format(const struct address *address, char text[ADDRESS_TEXT_BYTES]);
