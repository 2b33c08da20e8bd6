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

enum address_scope address_scope(const struct address *address)
{
	static const uint8_t LOOPBACK[16] = {[15] = 1};
	const uint8_t *ip = address->ip;
	if (!ip_is_ipv4(ip)) {
		bool is_local = (ip[0] & 0xfe) == 0xfc || (ip[0] == 0xfe && (ip[1] & 0xc0) == 0x80);
		if (memcmp(ip, LOOPBACK, sizeof LOOPBACK) == 0)
			return SCOPE_LOOPBACK;
		return is_local ? SCOPE_PRIVATE : SCOPE_GLOBAL;
	}
	ip += MAPPED_IPV4_AT;
	if (ip[0] == 127)
		return SCOPE_LOOPBACK;
	bool is_private = ip[0] == 10 || (ip[0] == 172 && (ip[1] & 0xf0) == 16) ||
			  (ip[0] == 192 && ip[1] == 168) || (ip[0] == 169 && ip[1] == 254) ||
			  (ip[0] == 100 && (ip[1] & 0xc0) == 64);
	return is_private ? SCOPE_PRIVATE : SCOPE_GLOBAL;
}
