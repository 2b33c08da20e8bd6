#include "gateway/sockets.h"

#include <errno.h>

static bool host_lacks_ipv6;

int socket_open(int type)
{
	type |= SOCK_NONBLOCK | SOCK_CLOEXEC;
	int opened = socket(AF_INET6, type, 0);
	if (opened >= 0) {
		socket_set(opened, IPPROTO_IPV6, IPV6_V6ONLY, false);
	} else if (errno == EAFNOSUPPORT) {
		host_lacks_ipv6 = true;
		opened = socket(AF_INET, type, 0);
	}
	return opened;
}

union socket_name socket_name_of(const struct address *address)
{
	union socket_name name = {
		.ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)}};
	memcpy(&name.ipv6.sin6_addr, address->ip, sizeof address->ip);
	if (host_lacks_ipv6 &&
	    (address_is_ipv4(address) || IN6_IS_ADDR_UNSPECIFIED(&name.ipv6.sin6_addr))) {
		name.ipv4.sin_family = AF_INET;
		name.ipv4.sin_addr.s_addr = name.ipv6.sin6_addr.s6_addr32[3];
	}
	return name;
}
