/* First what differs between Winsock and POSIX, then the sockets that are made of it. */
#include "client/c/os/platform.h"

#include <errno.h>
#include <string.h>

#include "protocol/address.h"

#define NO_DESCRIPTOR ((tickrelay_descriptor)-1)

#ifdef _WIN32

#include <winsock2.h>
#include <ws2tcpip.h>

#define SOCKET_ERROR_IS(name) (WSAGetLastError() == WSA##name)

enum { SEND_FLAGS = 0, PATH_UNITS_MAX = 4096 };

_Static_assert(sizeof(tickrelay_descriptor) == sizeof(SOCKET), "a descriptor is a SOCKET");

/* Winsock counts its users, so each socket is one. The error of the failed call is kept. */
static void close_descriptor(tickrelay_descriptor descriptor)
{
	int cause = WSAGetLastError();
	if (descriptor != NO_DESCRIPTOR)
		closesocket(descriptor);
	WSACleanup();
	WSASetLastError(cause);
}

static bool open_descriptor(tickrelay_descriptor *descriptor, int family, int type)
{
	WSADATA winsock;
	int failure = WSAStartup(MAKEWORD(2, 2), &winsock);
	if (failure) {
		WSASetLastError(failure);
		return false;
	}
	*descriptor = WSASocketW(family, type, 0, NULL, 0,
				 WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
	if (*descriptor != NO_DESCRIPTOR && ioctlsocket(*descriptor, FIONBIO, &(u_long){1}) == 0)
		return true;
	close_descriptor(*descriptor);
	return false;
}

static bool is_shut_down(void)
{
	return SOCKET_ERROR_IS(ESHUTDOWN);
}

uint64_t platform_now_us(void)
{
	LARGE_INTEGER now, hz;
	QueryPerformanceCounter(&now);
	QueryPerformanceFrequency(&hz);
	return (uint64_t)(now.QuadPart / hz.QuadPart * US_PER_S +
			  now.QuadPart % hz.QuadPart * US_PER_S / hz.QuadPart);
}

/* Winsock stamps datagrams only where the interface has been set up for it. */
static void ask_for_stamps(tickrelay_descriptor descriptor)
{
	(void)descriptor;
}

static long receive_stamped(tickrelay_descriptor descriptor, uint8_t *buffer, size_t size,
			    struct sockaddr *name, socklen_t name_size, uint64_t *age_us)
{
	*age_us = 0;
	return recvfrom(descriptor, (void *)buffer, size, 0, name, &name_size);
}

FILE *platform_file_open(const char *path)
{
	wchar_t wide[PATH_UNITS_MAX];
	if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_UNITS_MAX))
		return _wfopen(wide, L"rbN");
	errno = EINVAL;
	return NULL;
}

#else

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SOCKET_ERROR_IS(name) (errno == (name))

#ifdef SO_NOSIGPIPE
enum { SEND_FLAGS = 0 };
#else
enum { SEND_FLAGS = MSG_NOSIGNAL };
#endif

/* The error of the failed call is kept. */
static void close_descriptor(tickrelay_descriptor descriptor)
{
	int cause = errno;
	if (descriptor != NO_DESCRIPTOR)
		close(descriptor);
	errno = cause;
}

static bool open_descriptor(tickrelay_descriptor *descriptor, int family, int type)
{
#ifdef SOCK_CLOEXEC
	*descriptor = socket(family, type | SOCK_CLOEXEC, 0);
	bool ready = *descriptor >= 0;
#else
	*descriptor = socket(family, type, 0);
	bool ready = *descriptor >= 0 && fcntl(*descriptor, F_SETFD, FD_CLOEXEC) == 0;
#endif
#ifdef SO_NOSIGPIPE
	ready = ready &&
		setsockopt(*descriptor, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int)) == 0;
#endif
	if (ready && fcntl(*descriptor, F_SETFL, O_NONBLOCK) == 0)
		return true;
	close_descriptor(*descriptor);
	return false;
}

static bool is_shut_down(void)
{
	return errno == EPIPE;
}

uint64_t platform_now_us(void)
{
	struct timespec now;
#ifdef CLOCK_BOOTTIME
	clock_gettime(CLOCK_BOOTTIME, &now);
#else
	/* Apple's counts sleep, unlike Linux's. */
	clock_gettime(CLOCK_MONOTONIC, &now);
#endif
	return (uint64_t)now.tv_sec * US_PER_S + (uint64_t)now.tv_nsec / 1000;
}

static void ask_for_stamps(tickrelay_descriptor descriptor)
{
	setsockopt(descriptor, SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int));
}

/* The kernel's stamp is by the wall clock. */
static uint64_t age_of(const struct cmsghdr *control)
{
	struct timeval stamp, now;
	if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_TIMESTAMP)
		return 0;
	memcpy(&stamp, CMSG_DATA(control), sizeof stamp);
	gettimeofday(&now, NULL);
	int64_t age_us =
		(int64_t)(now.tv_sec - stamp.tv_sec) * US_PER_S + now.tv_usec - stamp.tv_usec;
	return age_us > 0 ? (uint64_t)age_us : 0;
}

static long receive_stamped(tickrelay_descriptor descriptor, uint8_t *buffer, size_t size,
			    struct sockaddr *name, socklen_t name_size, uint64_t *age_us)
{
	_Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct timeval))];
	struct iovec whole = {.iov_len = size};
	whole.iov_base = buffer;
	struct msghdr message = {.msg_name = name,
				 .msg_namelen = name_size,
				 .msg_iov = &whole,
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof control};
	long received = recvmsg(descriptor, &message, 0);
	*age_us = received < 0 ? 0 : age_of(CMSG_FIRSTHDR(&message));
	return received;
}

FILE *platform_file_open(const char *path)
{
	return fopen(path, "rbe");
}

#endif

/* A large frame, or a burst of catch-up, must fit between two pumps. The system may grant less. */
enum { RECEIVE_BUFFER_BYTES = 1024 * 1024 };

/* Behind more than this, a datagram would be stale when it left. */
enum { TCP_SEND_BUFFER_BYTES = 64 * 1024 };

union platform_address {
	struct sockaddr_in6 ipv6;
	struct sockaddr_in ipv4;
	struct sockaddr any;
};

static socklen_t address_size(const struct platform_udp *udp)
{
	return udp->dual_stack ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
}

static union platform_address name_of(const tickrelay_address *address, bool as_ipv6)
{
	union platform_address name = {0};
	if (as_ipv6) {
		name.ipv6.sin6_family = AF_INET6;
		name.ipv6.sin6_port = htons(address->port);
		memcpy(&name.ipv6.sin6_addr, address->ip, sizeof name.ipv6.sin6_addr);
	} else {
		name.ipv4.sin_family = AF_INET;
		name.ipv4.sin_port = htons(address->port);
		memcpy(&name.ipv4.sin_addr, address->ip + MAPPED_IPV4_AT,
		       sizeof name.ipv4.sin_addr);
	}
	return name;
}

static bool set_option(tickrelay_descriptor descriptor, int level, int option, int value)
{
	return setsockopt(descriptor, level, option, (const void *)&value, sizeof value) == 0;
}

static bool open_family(struct platform_udp *udp, int family)
{
	udp->dual_stack = family == AF_INET6;
	if (!open_descriptor(&udp->descriptor, family, SOCK_DGRAM))
		return false;
	set_option(udp->descriptor, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER_BYTES);
	ask_for_stamps(udp->descriptor);

	union platform_address anywhere = {.ipv6.sin6_family = family};
	if ((!udp->dual_stack || set_option(udp->descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0)) &&
	    bind(udp->descriptor, &anywhere.any, address_size(udp)) == 0)
		return true;
	platform_udp_close(udp);
	return false;
}

bool platform_udp_open(struct platform_udp *udp)
{
	return open_family(udp, AF_INET6) || open_family(udp, AF_INET);
}

void platform_udp_close(const struct platform_udp *udp)
{
	close_descriptor(udp->descriptor);
}

static enum platform_result explain_failure(struct platform_udp *udp)
{
	/* Someone else closed it. The number may be another file's by now, so it is forgotten. */
	if (SOCKET_ERROR_IS(EBADF) || SOCKET_ERROR_IS(ENOTSOCK)) {
		udp->descriptor = NO_DESCRIPTOR;
		return PLATFORM_BROKEN;
	}
	/* A phone's system takes sockets away from suspended apps, and they then fail like this. */
	if (is_shut_down() || SOCKET_ERROR_IS(ENOTCONN) || SOCKET_ERROR_IS(ECONNABORTED))
		return PLATFORM_BROKEN;
	if (SOCKET_ERROR_IS(ENETUNREACH) || SOCKET_ERROR_IS(EHOSTUNREACH) ||
	    SOCKET_ERROR_IS(EADDRNOTAVAIL))
		return PLATFORM_NO_ROUTE;
	return PLATFORM_NOTHING;
}

enum platform_result platform_udp_send(struct platform_udp *udp, const uint8_t *data, size_t size,
				       const tickrelay_address *to)
{
	if (!udp->dual_stack && !ip_is_ipv4(to->ip))
		return PLATFORM_NO_ROUTE;
	union platform_address name = name_of(to, udp->dual_stack);
	if (sendto(udp->descriptor, (const void *)data, size, SEND_FLAGS, &name.any,
		   address_size(udp)) < 0)
		return explain_failure(udp);
	return PLATFORM_DONE;
}

enum platform_result platform_udp_receive(struct platform_udp *udp, uint8_t *buffer, size_t *size,
					  tickrelay_address *from, uint64_t *age_us)
{
	union platform_address name = {0};
	long received =
		receive_stamped(udp->descriptor, buffer, *size, &name.any, sizeof name, age_us);
	/*
	 * Winsock fails on a datagram that it cut, and on an ICMP error. More may wait behind
	 * either, so each counts as a datagram that filled the buffer.
	 */
	if (received >= 0)
		*size = (size_t)received;
	else if (!SOCKET_ERROR_IS(EMSGSIZE) && !SOCKET_ERROR_IS(ECONNRESET) &&
		 !SOCKET_ERROR_IS(ENETRESET))
		return explain_failure(udp);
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

bool platform_tcp_open(tickrelay_descriptor *tcp, const tickrelay_address *to)
{
	bool is_ipv6 = !ip_is_ipv4(to->ip);
	union platform_address name = name_of(to, is_ipv6);
	if (!open_descriptor(tcp, name.any.sa_family, SOCK_STREAM))
		return false;
	set_option(*tcp, IPPROTO_TCP, TCP_NODELAY, true);
	set_option(*tcp, SOL_SOCKET, SO_SNDBUF, TCP_SEND_BUFFER_BYTES);
	if (connect(*tcp, &name.any, is_ipv6 ? sizeof name.ipv6 : sizeof name.ipv4) == 0 ||
	    SOCKET_ERROR_IS(EINPROGRESS) || SOCKET_ERROR_IS(EWOULDBLOCK))
		return true;
	close_descriptor(*tcp);
	return false;
}

void platform_tcp_close(tickrelay_descriptor tcp)
{
	close_descriptor(tcp);
}

/* Some systems call a socket unconnected both while it connects and after it has failed to. */
static enum platform_result explain_tcp_result(tickrelay_descriptor tcp, long done, size_t *size)
{
	int failure = 0;
	socklen_t failure_size = sizeof failure;
	if (done > 0) {
		*size = (size_t)done;
		return PLATFORM_DONE;
	}
	bool may_wait = done < 0 && (SOCKET_ERROR_IS(EWOULDBLOCK) || SOCKET_ERROR_IS(ENOTCONN));
	return may_wait &&
			       getsockopt(tcp, SOL_SOCKET, SO_ERROR, (void *)&failure,
					  &failure_size) == 0 &&
			       !failure
		       ? PLATFORM_NOTHING
		       : PLATFORM_BROKEN;
}

enum platform_result platform_tcp_send(tickrelay_descriptor tcp, const uint8_t *data, size_t *size)
{
	return explain_tcp_result(tcp, send(tcp, (const void *)data, *size, SEND_FLAGS), size);
}

enum platform_result platform_tcp_receive(tickrelay_descriptor tcp, uint8_t *buffer, size_t *size)
{
	return explain_tcp_result(tcp, recv(tcp, (void *)buffer, *size, 0), size);
}
