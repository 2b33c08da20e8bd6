/* The kernel's form of an address, and options of a socket. */
#pragma once

#include <netinet/in.h>
#include <string.h>

#include "protocol/address.h"

union socket_name {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

static inline struct address socket_name_to_address(const union socket_name *name)
{
	if (name->any.sa_family == AF_INET)
		return address_from_ipv4((const uint8_t *)&name->ipv4.sin_addr,
					 ntohs(name->ipv4.sin_port));
	struct address address = {.port = ntohs(name->ipv6.sin6_port)};
	memcpy(address.ip, &name->ipv6.sin6_addr, sizeof address.ip);
	return address;
}

static inline socklen_t socket_name_from_address(union socket_name *out,
						 const struct address *address)
{
	if (address_is_ipv4(address)) {
		out->ipv4 = (struct sockaddr_in){.sin_family = AF_INET,
						 .sin_port = htons(address->port)};
		memcpy(&out->ipv4.sin_addr, address->ip + MAPPED_IPV4_AT,
		       sizeof out->ipv4.sin_addr);
		return sizeof out->ipv4;
	}
	out->ipv6 =
		(struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
	memcpy(&out->ipv6.sin6_addr, address->ip, sizeof address->ip);
	return sizeof out->ipv6;
}

static inline void socket_set(int socket, int level, int option, int value)
{
	setsockopt(socket, level, option, &value, sizeof value);
}
