#include "client/platform.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "protocol/address.h"
#include "protocol/limits.h"

/* A large frame, or a burst of catch-up, must fit between two pumps. The system may grant less. */
enum { RECEIVE_BUFFER_BYTES = 1024 * 1024, IPV4_OFFSET = 12 };

union socket_address {
	struct sockaddr_in6 ipv6;
	struct sockaddr_in ipv4;
	struct sockaddr any;
};

static socklen_t address_size(const struct platform_udp *udp)
{
	return udp->dual_stack ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
}

static bool set_option(int descriptor, int level, int option, int value)
{
	return setsockopt(descriptor, level, option, &value, sizeof value) == 0;
}

static bool open_family(struct platform_udp *udp, sa_family_t family)
{
	udp->dual_stack = family == AF_INET6;
	udp->descriptor = socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (udp->descriptor < 0)
		return false;
	set_option(udp->descriptor, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER_BYTES);

	union socket_address anywhere = {.ipv6.sin6_family = family};
	if ((!udp->dual_stack || set_option(udp->descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0)) &&
	    bind(udp->descriptor, &anywhere.any, address_size(udp)) == 0)
		return true;
	int cause = errno;
	platform_udp_close(udp);
	errno = cause;
	return false;
}

bool platform_udp_open(struct platform_udp *udp)
{
	return open_family(udp, AF_INET6) || open_family(udp, AF_INET);
}

void platform_udp_close(const struct platform_udp *udp)
{
	close(udp->descriptor);
}

/* A phone's system takes sockets away from suspended apps, and they then fail in these ways. */
static enum platform_result result_of(ssize_t returned)
{
	if (returned >= 0)
		return PLATFORM_DONE;
	bool broken = errno == EPIPE || errno == ENOTCONN || errno == ECONNABORTED ||
		      errno == EBADF || errno == ENOTSOCK;
	return broken ? PLATFORM_BROKEN : PLATFORM_NOTHING;
}

enum platform_result platform_udp_send(const struct platform_udp *udp, const uint8_t *data,
				       size_t size, const tickrelay_address *to)
{
	struct address address = {.port = to->port};
	memcpy(address.ip, to->ip, sizeof address.ip);
	union socket_address name = {0};
	if (udp->dual_stack) {
		name.ipv6.sin6_family = AF_INET6;
		name.ipv6.sin6_port = htons(address.port);
		memcpy(&name.ipv6.sin6_addr, address.ip, sizeof name.ipv6.sin6_addr);
	} else if (address_is_ipv4(&address)) {
		name.ipv4.sin_family = AF_INET;
		name.ipv4.sin_port = htons(address.port);
		memcpy(&name.ipv4.sin_addr, address.ip + IPV4_OFFSET, sizeof name.ipv4.sin_addr);
	} else {
		return PLATFORM_NOTHING;
	}
	return result_of(
		sendto(udp->descriptor, data, size, MSG_NOSIGNAL, &name.any, address_size(udp)));
}

enum platform_result platform_udp_receive(const struct platform_udp *udp, uint8_t *buffer,
					  size_t *size, tickrelay_address *from)
{
	union socket_address name = {0};
	socklen_t name_size = sizeof name;
	ssize_t received = recvfrom(udp->descriptor, buffer, *size, 0, &name.any, &name_size);
	if (received < 0)
		return result_of(received);
	*size = (size_t)received;
	if (udp->dual_stack) {
		memcpy(from->ip, &name.ipv6.sin6_addr, sizeof from->ip);
		from->port = ntohs(name.ipv6.sin6_port);
	} else {
		struct address address = address_from_ipv4((const uint8_t *)&name.ipv4.sin_addr, 0);
		memcpy(from->ip, address.ip, sizeof from->ip);
		from->port = ntohs(name.ipv4.sin_port);
	}
	return PLATFORM_DONE;
}

uint64_t platform_now_us(void)
{
	/* Unlike CLOCK_MONOTONIC it counts while the device sleeps, as the relay's clock does. */
	struct timespec now;
	clock_gettime(CLOCK_BOOTTIME, &now);
	return (uint64_t)now.tv_sec * US_PER_S + (uint64_t)now.tv_nsec / 1000;
}
