/* A DPDK port as a device: its life from start to the count of mbufs at the end. */
#include "dataplane/dpdk/device.h"

#include <rte_malloc.h>
#include <stdlib.h>

#include "common/log.h"
#include "dataplane/dpdk/eal.h"
#include "dataplane/dpdk/failures.h"
#include "dataplane/dpdk/port.h"
#include "dataplane/dpdk/queue.h"

struct dpdk_device {
	struct device device;
	struct dpdk_port port;
	struct pools pools;
	bool owns_eal;
	struct queue_ops ops;
	struct announcement_schedule schedule;
};

/* A thread needs an lcore id to have caches in the pools. */
static void adopt_thread(struct queue *queue)
{
	(void)queue;
	rte_thread_register();
}

static bool add_queue(struct dpdk_device *self, const struct config *config, uint16_t index)
{
	const struct dpdk_port *port = &self->port;
	struct dpdk_queue *queue = rte_malloc_socket(NULL, sizeof *queue, 0, port->numa_node);
	if (!queue)
		return false;
	self->device.queues[index] = &queue->queue;
	*queue = (struct dpdk_queue){
		.queue.ops = &self->ops,
		.port_id = port->id,
		.index = index,
		.netif = port->netif,
		.pools = self->pools,
		.siblings = self->device.queues,
		.segments_max = port->segments_max,
		.copy_below = config->dataplane.copy_below,
	};
	if (config->dataplane.idle_sleep) {
		queue->queue.descriptors[0] = port_queue_descriptor(port, index);
		queue->queue.descriptor_count = queue->queue.descriptors[0] >= 0;
	}
	if (port->netif.port_count == 1)
		return true;
	/* Even where the NIC steers, since ownership is never taken on trust. */
	char name[RTE_RING_NAMESIZE];
	snprintf(name, sizeof name, "handoff-%u", index);
	queue->handoff = rte_ring_create(name, HANDOFF_RING_SLOTS, port->numa_node, RING_F_SC_DEQ);
	return queue->handoff;
}

static void free_queue(struct dpdk_queue *queue)
{
	void *packet;
	while (queue->handoff && rte_ring_sc_dequeue(queue->handoff, &packet) == 0)
		rte_pktmbuf_free(packet);
	rte_ring_free(queue->handoff);
	rte_free(queue);
}

/* ENA offers UDP checksums if it has them for either family, and then refuses the other's packets.
 */
static struct nic_checksums agree_checksums(const struct dpdk_port *port, struct dpdk_queue *queue)
{
	bool udp = port->tx_offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
	struct nic_checksums by_nic = {port->tx_offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM,
				       {udp, udp}};
	dpdk_queue_set_offloads(queue, by_nic);
	for (unsigned i = 0; i < port->member_count; i++)
		for (enum ip_family family = 0; family < FAMILY_COUNT; family++)
			if (port->netif.has_address[family] &&
			    !dpdk_queue_can_offload(queue, port->members[i].id, family)) {
				by_nic.udp[family] = false;
				by_nic.ip &= family != IPV4;
			}
	return by_nic;
}

static struct arrivals count_arrivals(const struct device *device)
{
	struct arrivals arrivals = {0};
	for (unsigned i = 0; i < CORES_MAX && device->queues[i]; i++) {
		const struct dpdk_queue *queue = dpdk_queue_of(device->queues[i]);
		arrivals.packets +=
			__atomic_load_n(&queue->queue.counters.rx_packets, __ATOMIC_RELAXED);
		for (enum ip_family family = 0; family < FAMILY_COUNT; family++)
			arrivals.astray[family] +=
				__atomic_load_n(&queue->astray[family], __ATOMIC_RELAXED);
	}
	return arrivals;
}

static bool watch(struct device *device, struct ipc_stats *stats, struct error *error)
{
	struct dpdk_device *self = (struct dpdk_device *)device;
	const char *failure = port_failure(&self->port);
	if (failure)
		return fail(error, "the network port %s", failure);
	steering_judge(&self->port.steering, count_arrivals(device));
	device->steering = self->port.steering.choice;
	port_measure(&self->port, stats);
	pools_measure(&self->pools, stats->pools);
	unsigned announcements = announcements_due(&self->schedule, &self->port.netif, stats);
	if (announcements) {
		atomic_fetch_or(&dpdk_queue_of(device->queues[0])->announcements, announcements);
		wakeup_signal(&device->queues[0]->wakeup);
	}
	return true;
}

static bool account_for_mbufs(const struct dpdk_device *self)
{
	struct pool_use total = pools_total(&self->pools);
	unsigned size = total.size, out = total.in_use;
	if (out > self->port.kept_mbufs) {
		log_error("%u of %u mbufs were lost; this is a bug, please report it",
			  out - self->port.kept_mbufs, size);
		return false;
	}
	if (out)
		log_info("all %u mbufs accounted for, %u of them in the kernel's fill ring", size,
			 out);
	else if (size)
		log_info("all %u mbufs accounted for", size);
	return true;
}

static bool close_device(struct device *device)
{
	struct dpdk_device *self = (struct dpdk_device *)device;
	for (unsigned i = 0; i < CORES_MAX && device->queues[i]; i++)
		free_queue(dpdk_queue_of(device->queues[i]));
	if (self->port.driver)
		port_close(&self->port);
	/* A device that never opened has a better error to tell. */
	bool whole = !device->driver || account_for_mbufs(self);
	pools_free(&self->pools);
	if (self->owns_eal)
		rte_eal_cleanup();
	free(self);
	return whole;
}

static bool set_up(struct dpdk_device *self, const uint16_t *port_ids, const struct config *config,
		   struct error *error)
{
	struct dpdk_port *port = &self->port;
	if (!port_negotiate(port, port_ids, config, error) ||
	    !pools_create(&self->pools, config, port->rings, port->shares_bodies, port->numa_node,
			  error) ||
	    !port_start(port, config, &self->pools, error))
		return false;
	self->ops = (struct queue_ops){
		.receive = port_is_bond(port) ? dpdk_receive_on_bond : dpdk_receive,
		.send = dpdk_send,
		.release = dpdk_release,
		.chunk_acquire = port->shares_bodies ? dpdk_chunk_acquire : NULL,
		.chunk_release = port->shares_bodies ? dpdk_chunk_release : NULL,
		.adopt_thread = adopt_thread,
	};
	for (uint16_t i = 0; i < port->netif.port_count; i++)
		if (!add_queue(self, config, i))
			return fail(error, "no memory for queue %u; reserve more hugepages", i);
	struct nic_checksums by_nic = agree_checksums(port, dpdk_queue_of(self->device.queues[0]));
	for (uint16_t i = 0; i < port->netif.port_count; i++)
		dpdk_queue_set_offloads(dpdk_queue_of(self->device.queues[i]), by_nic);
	self->device.driver = port->driver;
	self->device.steering = port->steering.choice;
	self->device.fan_out = port->fan_out;
	self->device.checksums = port_describe_checksums(port, config, by_nic);
	return true;
}

struct device *dpdk_device_adopt(const uint16_t *port_ids, const struct config *config,
				 struct error *error)
{
	struct dpdk_device *self = calloc(1, sizeof *self);
	if (!self) {
		fail(error, "out of memory");
		return NULL;
	}
	self->device.watch = watch;
	self->device.close = close_device;
	if (set_up(self, port_ids, config, error))
		return &self->device;
	close_device(&self->device);
	return NULL;
}

struct device *dpdk_device_open(const struct config *config, struct error *error)
{
	if (!eal_start(config, error))
		return NULL;
	uint16_t port_ids[BOND_MEMBERS];
	struct device *device = NULL;
	if (eal_find_ports(config, port_ids, error))
		device = dpdk_device_adopt(port_ids, config, error);
	if (device)
		((struct dpdk_device *)device)->owns_eal = true;
	else
		rte_eal_cleanup();
	return device;
}
