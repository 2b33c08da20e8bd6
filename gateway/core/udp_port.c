#include "gateway/core/udp_port.h"

#include <errno.h>

#include "common/array.h"

/* So that a flood leaves time for the thread's other sockets. */
enum { BATCHES_PER_TURN = 8 };

struct msghdr_buffers {
	struct iovec bytes;
	_Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

static struct msghdr head_of(struct udp_packet *packet, size_t size, struct msghdr_buffers *buffers)
{
	buffers->bytes = (struct iovec){packet->data, size};
	return (struct msghdr){.msg_name = &packet->peer,
			       .msg_namelen = sizeof packet->peer,
			       .msg_iov = &buffers->bytes,
			       .msg_iovlen = 1,
			       .msg_control = buffers->control,
			       .msg_controllen = sizeof buffers->control};
}

static union socket_name read_local(const struct msghdr *head)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(head);
	union socket_name local = {.ipv6 = {0}};
	if (control && control->cmsg_level == IPPROTO_IPV6) {
		local.ipv6.sin6_family = AF_INET6;
		local.ipv6.sin6_addr = ((const struct in6_pktinfo *)CMSG_DATA(control))->ipi6_addr;
	} else if (control) {
		local.ipv4.sin_family = AF_INET;
		local.ipv4.sin_addr = ((const struct in_pktinfo *)CMSG_DATA(control))->ipi_addr;
	}
	return local;
}

static void write_control(struct msghdr *head, int level, int type, const void *data, size_t size)
{
	struct cmsghdr *control = memset(head->msg_control, 0, CMSG_SPACE(size));
	*control = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
	memcpy(CMSG_DATA(control), data, size);
	head->msg_controllen = CMSG_SPACE(size);
}

static void write_local(struct msghdr *head, const union socket_name *local)
{
	struct in6_pktinfo ipv6 = {.ipi6_addr = local->ipv6.sin6_addr};
	struct in_pktinfo ipv4 = {.ipi_spec_dst = local->ipv4.sin_addr};
	if (local->any.sa_family == AF_INET6)
		write_control(head, IPPROTO_IPV6, IPV6_PKTINFO, &ipv6, sizeof ipv6);
	else if (local->any.sa_family == AF_INET)
		write_control(head, IPPROTO_IP, IP_PKTINFO, &ipv4, sizeof ipv4);
	else
		head->msg_controllen = 0;
}

static int receive_batch(struct udp_port *port)
{
	struct mmsghdr heads[UDP_BATCH];
	struct msghdr_buffers buffers[UDP_BATCH];
	for (unsigned i = 0; i < UDP_BATCH; i++)
		heads[i].msg_hdr = head_of(&port->in[i], UDP_BYTES_MAX, &buffers[i]);
	int count = recvmmsg(port->socket, heads, UDP_BATCH, MSG_TRUNC, NULL);
	for (int i = 0; i < count; i++) {
		port->in[i].size = heads[i].msg_len;
		port->in[i].local = read_local(&heads[i].msg_hdr);
		port->received(port->context, &port->in[i]);
	}
	return count;
}

static void on_readable(uv_poll_t *readable, int status, int events)
{
	(void)status, (void)events;
	for (unsigned i = 0; i < BATCHES_PER_TURN; i++)
		if (receive_batch(readable->data) < UDP_BATCH)
			return;
}

bool udp_port_start(struct udp_port *port, uv_loop_t *loop, int socket)
{
	/* Only a privileged process may go beyond net.core.rmem_max and wmem_max. */
	static const int BUFFERS[] = {SO_RCVBUF, SO_RCVBUFFORCE, SO_SNDBUF, SO_SNDBUFFORCE};
	if (socket < 0 || uv_poll_init(loop, &port->readable, socket) != 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(BUFFERS); i++)
		socket_set(socket, SOL_SOCKET, BUFFERS[i], UDP_BUFFER_BYTES);
	/* No fragments, which QUIC forbids and a node would drop. */
	socket_set(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
	socket_set(socket, IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE);
	port->socket = socket;
	port->readable.data = port;
	return uv_poll_start(&port->readable, UV_READABLE, on_readable) == 0;
}

struct udp_packet *udp_port_next(struct udp_port *port)
{
	if (port->queued == UDP_BATCH)
		udp_port_flush(port);
	return &port->out[port->queued];
}

/* The kernel stops at a packet that it can't send: skip that one, unless the socket is full. */
void udp_port_flush(struct udp_port *port)
{
	struct mmsghdr heads[UDP_BATCH];
	struct msghdr_buffers buffers[UDP_BATCH];
	for (unsigned i = 0; i < port->queued; i++) {
		heads[i].msg_hdr = head_of(&port->out[i], port->out[i].size, &buffers[i]);
		write_local(&heads[i].msg_hdr, &port->out[i].local);
	}
	for (unsigned done = 0; done < port->queued;) {
		int sent = sendmmsg(port->socket, heads + done, port->queued - done, 0);
		unsigned failed = sent > 0 ? 0 : errno == EAGAIN ? port->queued - done : 1;
		*port->send_failures += failed;
		done += failed ?: (unsigned)sent;
	}
	port->queued = 0;
}

int udp_port_buffer_bytes(const struct udp_port *port)
{
	int doubled = 0; /* the kernel allows as much again for its own bookkeeping */
	getsockopt(port->socket, SOL_SOCKET, SO_RCVBUF, &doubled, &(socklen_t){sizeof doubled});
	return doubled / 2;
}
