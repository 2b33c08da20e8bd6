/* device = socket: each core has a kernel UDP socket for each address, used in batches. */
#include "dataplane/socket/device.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "common/socket_name.h"
#include "dataplane/socket/local_addresses.h"

/* More than any datagram of ours, so that one which is cut short is seen to be too long. */
enum { RECEIVE_BYTES = DATAGRAM_BYTES_MAX + 16 };

struct socket_queue {
	struct queue queue;
	struct mmsghdr messages[RECEIVE_BATCH_MAX];
	struct iovec vectors[RECEIVE_BATCH_MAX];
	union socket_name senders[RECEIVE_BATCH_MAX];
	struct pktinfo_buffer destinations[RECEIVE_BATCH_MAX];
	struct local_addresses local_addresses;
	uint8_t buffers[RECEIVE_BATCH_MAX][RECEIVE_BYTES];
};

static void receive_from(struct socket_queue *self, int socket, unsigned max,
			 struct inbound_batch *batch)
{
	int count = recvmmsg(socket, self->messages + batch->count, max, MSG_DONTWAIT, NULL);
	for (; count > 0; count--) {
		unsigned i = batch->count++;
		struct mmsghdr *message = &self->messages[i];
		batch->datagrams[i] = (struct inbound){
			.data = self->buffers[i],
			.size = message->msg_len,
			.from.address = socket_name_to_address(&self->senders[i]),
		};
		local_addresses_note(&self->local_addresses, &message->msg_hdr,
				     &batch->datagrams[i].from);
		message->msg_hdr.msg_namelen = sizeof self->senders[i];
		message->msg_hdr.msg_controllen = sizeof self->destinations[i];
		self->queue.counters.rx_packets++;
		self->queue.counters.rx_bytes += message->msg_len;
	}
}

static bool receive_batch(struct queue *queue, struct inbound_batch *batch, uint64_t now_us)
{
	(void)now_us;
	for (unsigned i = 0; i < queue->descriptor_count; i++)
		receive_from((struct socket_queue *)queue, queue->descriptors[i],
			     RECEIVE_BATCH_MAX / queue->descriptor_count, batch);
	return batch->count;
}

/* The kernel stops at a datagram that it can't send: skip that one, unless the socket is full. */
static void send_messages(struct queue *queue, int socket, struct mmsghdr *messages, unsigned count)
{
	while (count) {
		int sent = sendmmsg(socket, messages, count, MSG_DONTWAIT);
		unsigned done = (unsigned)sent;
		if (sent <= 0) {
			bool is_full = errno == EAGAIN;
			done = is_full ? count : 1;
			queue->counters.drops[is_full ? DROP_TX_FULL : DROP_TX_REFUSED] += done;
		}
		for (int i = 0; i < sent; i++) {
			queue->counters.tx_packets++;
			queue->counters.tx_bytes += messages[i].msg_len;
		}
		messages += done;
		count -= done;
	}
}

static size_t gather(struct iovec pieces[3], const struct send_batch *batch,
		     const struct outbound *datagram)
{
	pieces[0] = (struct iovec){(void *)datagram->head, datagram->head_size};
	if (datagram->body == NO_BODY)
		return 1;
	const struct slice *slices = batch->bodies[datagram->body].slices;
	pieces[1] = (struct iovec){(void *)slices[0].data, slices[0].size};
	pieces[2] = (struct iovec){(void *)slices[1].data, slices[1].size};
	return slices[1].size ? 3 : 2;
}

static void send_batch(struct queue *queue, const struct send_batch *batch)
{
	struct socket_queue *self = (struct socket_queue *)queue;
	struct mmsghdr messages[QUEUE_DESCRIPTORS_MAX][SEND_BATCH_MAX];
	unsigned counts[QUEUE_DESCRIPTORS_MAX] = {0};
	struct iovec pieces[SEND_BATCH_MAX][3];
	union socket_name addresses[SEND_BATCH_MAX];
	struct pktinfo_buffer sources[SEND_BATCH_MAX];

	for (unsigned i = 0; i < batch->datagram_count; i++) {
		const struct outbound *datagram = &batch->datagrams[i];
		socklen_t address_size =
			socket_name_from_address(&addresses[i], &datagram->to.address);
		/* IPv4's socket is the first and IPv6's the last, whether or not both exist. */
		unsigned socket =
			addresses[i].any.sa_family == AF_INET ? 0 : queue->descriptor_count - 1;
		struct msghdr *message = &messages[socket][counts[socket]++].msg_hdr;
		*message = (struct msghdr){
			.msg_name = &addresses[i],
			.msg_namelen = address_size,
			.msg_iov = pieces[i],
			.msg_iovlen = gather(pieces[i], batch, datagram),
		};
		local_addresses_set_source(&self->local_addresses, &datagram->to, message,
					   &sources[i]);
	}
	for (unsigned i = 0; i < QUEUE_DESCRIPTORS_MAX; i++)
		send_messages(queue, queue->descriptors[i], messages[i], counts[i]);
}

static void tune(int socket, int family, uint32_t dscp)
{
	/* Only a privileged process may go beyond net.core.rmem_max and wmem_max. */
	static const int BUFFERS[] = {SO_RCVBUF, SO_RCVBUFFORCE, SO_SNDBUF, SO_SNDBUFFORCE};
	for (size_t i = 0; i < sizeof BUFFERS / sizeof *BUFFERS; i++)
		socket_set(socket, SOL_SOCKET, BUFFERS[i], SOCKET_BUFFER_BYTES);
	/* No fragments, so no packet ids to draw, and no forged ICMP can shrink the path. */
	if (family == AF_INET) {
		socket_set(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
		socket_set(socket, IPPROTO_IP, IP_TOS, (int)dscp << 2);
	} else {
		socket_set(socket, IPPROTO_IPV6, IPV6_V6ONLY, true);
		socket_set(socket, IPPROTO_IPV6, IPV6_TCLASS, (int)dscp << 2);
	}
}

static void ask_for_destinations(int socket, int family)
{
	if (family == AF_INET) {
		socket_set(socket, IPPROTO_IP, IP_PKTINFO, true);
	} else {
		socket_set(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, true);
		/* Or it could not answer from an address that is the host's only by a route. */
		socket_set(socket, IPPROTO_IPV6, IPV6_FREEBIND, true);
	}
}

static bool add_socket(struct queue *queue, const struct config *config, enum config_key key,
		       const struct address *address, struct error *error)
{
	if (!config->lines[key])
		return true;
	union socket_name local;
	socklen_t size = socket_name_from_address(&local, address);
	int descriptor = socket(local.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (descriptor >= 0) {
		assert(queue->descriptor_count < QUEUE_DESCRIPTORS_MAX);
		queue->descriptors[queue->descriptor_count++] = descriptor;
		tune(descriptor, local.any.sa_family, config->dataplane.dscp);
		if (!ip_names_one_host(address))
			ask_for_destinations(descriptor, local.any.sa_family);
		if (bind(descriptor, &local.any, size) == 0)
			return true;
	}
	int cause = errno;
	bool port_at_fault = cause == EADDRINUSE || cause == EACCES;
	char text[ADDRESS_TEXT_BYTES];
	return config_fail(
		config, port_at_fault ? CONFIG_dataplane_udp_port : key, error,
		"cannot listen on %s: %s; %s", address_format(address, text), strerror(cause),
		port_at_fault ? "choose another port" : "use an address of this machine");
}

static void warn_if_capped(int socket, int option, const char *limit)
{
	int doubled = 0; /* the kernel allows as much again for its own bookkeeping */
	getsockopt(socket, SOL_SOCKET, option, &doubled, &(socklen_t){sizeof doubled});
	if (doubled / 2 < SOCKET_BUFFER_BYTES)
		log_warning(
			"the kernel caps a socket's buffer at %d KB, so bursts may be lost; run "
			"sysctl %s=%d",
			doubled / 2 / 1024, limit, SOCKET_BUFFER_BYTES);
}

static bool bind_queue(struct queue *queue, const struct config *config, unsigned index,
		       struct error *error)
{
	uint16_t port = (uint16_t)(config->dataplane.udp_port + index);
	struct address ipv4 = address_from_ipv4(config->dataplane.address.ip, port);
	struct address ipv6 = {.port = port};
	memcpy(ipv6.ip, config->dataplane.address6.ip, sizeof ipv6.ip);
	if (!add_socket(queue, config, CONFIG_dataplane_address, &ipv4, error) ||
	    !add_socket(queue, config, CONFIG_dataplane_address6, &ipv6, error))
		return false;
	if (index == 0) {
		warn_if_capped(queue->descriptors[0], SO_RCVBUF, "net.core.rmem_max");
		warn_if_capped(queue->descriptors[0], SO_SNDBUF, "net.core.wmem_max");
	}
	return true;
}

static struct queue *new_queue(void)
{
	static const struct queue_ops OPS = {.receive = receive_batch, .send = send_batch};
	struct socket_queue *self = aligned_alloc(CACHE_LINE_BYTES, sizeof *self);
	if (!self)
		return NULL;
	*self = (struct socket_queue){.queue = {.ops = &OPS, .descriptors = {-1, -1}}};
	for (unsigned i = 0; i < RECEIVE_BATCH_MAX; i++) {
		self->vectors[i] = (struct iovec){self->buffers[i], RECEIVE_BYTES};
		self->messages[i].msg_hdr = (struct msghdr){
			.msg_name = &self->senders[i],
			.msg_namelen = sizeof self->senders[i],
			.msg_iov = &self->vectors[i],
			.msg_iovlen = 1,
			.msg_control = &self->destinations[i],
			.msg_controllen = sizeof self->destinations[i],
		};
	}
	return &self->queue;
}

static bool watch(struct device *device, struct ipc_stats *stats, struct error *error)
{
	(void)device, (void)error;
	stats->link_up = true;
	return true;
}

static bool close_device(struct device *device)
{
	for (unsigned i = 0; i < CORES_MAX && device->queues[i]; i++) {
		for (unsigned j = 0; j < device->queues[i]->descriptor_count; j++)
			close(device->queues[i]->descriptors[j]);
		free(device->queues[i]);
	}
	free(device);
	return true;
}

bool socket_device_check(const struct config *config, struct error *error)
{
	if (config->lines[CONFIG_dataplane_vlan])
		return config_fail(config, CONFIG_dataplane_vlan, error,
				   "sockets cannot tag packets; remove it, and give the address to "
				   "a VLAN interface of the kernel");
	if (config->lines[CONFIG_dataplane_gateway] || config->lines[CONFIG_dataplane_gateway6])
		log_warning("device = socket follows the kernel's routes, not gateway or gateway6");
	return true;
}

struct device *socket_device_open(const struct config *config, struct error *error)
{
	struct device *device = malloc(sizeof *device);
	if (!device) {
		fail(error, "out of memory");
		return NULL;
	}
	*device = (struct device){
		.driver = "socket",
		.steering = {config->dataplane.cores.count > 1 ? "kernel" : "none",
			     "each core has sockets of its own"},
		.fan_out = {"copy", "the kernel copies what a socket sends"},
		.checksums = {"kernel", "sockets leave them to the kernel"},
		.watch = watch,
		.close = close_device,
	};
	for (unsigned i = 0; i < config->dataplane.cores.count; i++) {
		struct queue *queue = device->queues[i] = new_queue();
		if (!(queue ? bind_queue(queue, config, i, error) : fail(error, "out of memory"))) {
			close_device(device);
			return NULL;
		}
	}
	return device;
}
