/* Apart from address.c, which the client library needs on systems without these headers. */
#include "protocol/address.h"

#include <arpa/inet.h>
#include <stdio.h>

const char *address_format(const struct address *address, char text[ADDRESS_TEXT_BYTES])
{
	char ip[INET6_ADDRSTRLEN];
	if (address_is_ipv4(address)) {
		inet_ntop(AF_INET, address->ip + MAPPED_IPV4_AT, ip, sizeof ip);
		snprintf(text, ADDRESS_TEXT_BYTES, "%s:%u", ip, address->port);
	} else {
		inet_ntop(AF_INET6, address->ip, ip, sizeof ip);
		snprintf(text, ADDRESS_TEXT_BYTES, "[%s]:%u", ip, address->port);
	}
	return text;
}
