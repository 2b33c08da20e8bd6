#include "gateway/sockets.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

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
		.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)}};
	memcpy(&name.v6.sin6_addr, address->ip, sizeof address->ip);
	if (host_lacks_ipv6 &&
	    (address_is_ipv4(address) || IN6_IS_ADDR_UNSPECIFIED(&name.v6.sin6_addr))) {
		name.v4.sin_family = AF_INET;
		name.v4.sin_addr.s_addr = name.v6.sin6_addr.s6_addr32[3];
	}
	return name;
}

struct address socket_name_to_address(const union socket_name *name)
{
	if (name->any.sa_family == AF_INET)
		return address_from_ipv4((const uint8_t *)&name->v4.sin_addr,
					 ntohs(name->v4.sin_port));
	struct address address = {.port = ntohs(name->v6.sin6_port)};
	memcpy(address.ip, &name->v6.sin6_addr, sizeof address.ip);
	return address;
}

void socket_set(int socket, int level, int option, int value)
{
	setsockopt(socket, level, option, &value, sizeof value);
}
