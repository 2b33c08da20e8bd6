#include "protocol/address.h"

#include <string.h>

static const uint8_t IPV4_PREFIX[MAPPED_IPV4_AT] = {[10] = 0xff, [11] = 0xff};

struct address address_from_ipv4(const uint8_t ip[4], uint16_t port)
{
	struct address address = {.port = port};
	memcpy(address.ip, IPV4_PREFIX, sizeof IPV4_PREFIX);
	memcpy(address.ip + sizeof IPV4_PREFIX, ip, 4);
	return address;
}

bool ip_is_ipv4(const uint8_t ip[16])
{
	return memcmp(ip, IPV4_PREFIX, sizeof IPV4_PREFIX) == 0;
}

bool address_is_ipv4(const struct address *address)
{
	return ip_is_ipv4(address->ip);
}
