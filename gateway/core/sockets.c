#include "gateway/core/sockets.h"

#include <errno.h>
#include <unistd.h>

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

static int open_bound(int type, const struct address *address, bool is_shared)
{
	int opened = socket_open(type);
	union socket_name name = socket_name_of(address);
	if (opened < 0)
		return -1;
	socket_set(opened, SOL_SOCKET, SO_REUSEADDR, type == SOCK_STREAM);
	socket_set(opened, SOL_SOCKET, SO_REUSEPORT, is_shared);
	if (bind(opened, &name.any, sizeof name) == 0 &&
	    (type != SOCK_STREAM || !is_shared || listen(opened, SOMAXCONN) == 0))
		return opened;
	int cause = errno;
	close(opened);
	errno = cause;
	return -1;
}

int socket_open_shared(int type, const struct address *address, bool is_first)
{
	if (is_first) {
		int alone = open_bound(type, address, false);
		if (alone < 0)
			return -1;
		close(alone);
	}
	return open_bound(type, address, true);
}
