#include "protocol/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

static const uint8_t IPV4_PREFIX[12] = {[10] = 0xff, [11] = 0xff};

struct address address_from_ipv4(const uint8_t ip[4], uint16_t port)
{
	struct address address = {.port = port};
	memcpy(address.ip, IPV4_PREFIX, sizeof IPV4_PREFIX);
	memcpy(address.ip + sizeof IPV4_PREFIX, ip, 4);
	return address;
}

bool address_is_ipv4(const struct address *address)
{
	return memcmp(address->ip, IPV4_PREFIX, sizeof IPV4_PREFIX) == 0;
}

const char *address_format(const struct address *address, char text[ADDRESS_TEXT_BYTES])
{
	char ip[INET6_ADDRSTRLEN];
	if (address_is_ipv4(address)) {
		inet_ntop(AF_INET, address->ip + sizeof IPV4_PREFIX, ip, sizeof ip);
		snprintf(text, ADDRESS_TEXT_BYTES, "%s:%u", ip, address->port);
	} else {
		inet_ntop(AF_INET6, address->ip, ip, sizeof ip);
		snprintf(text, ADDRESS_TEXT_BYTES, "[%s]:%u", ip, address->port);
	}
	return text;
}
