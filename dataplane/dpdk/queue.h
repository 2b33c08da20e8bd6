/* A core's receive and transmit queue of a DPDK port. */
#pragma once

#include <rte_mbuf.h>
#include <rte_ring.h>

#include "dataplane/base/device.h"
#include "dataplane/dpdk/pools.h"
#include "dataplane/net/announcements.h"
#include "dataplane/net/header_template.h"

struct dpdk_queue {
	struct queue queue;
	uint16_t port_id, index;
	struct netif netif;
	struct pools pools;

	struct queue *const *siblings; /* all of the port's queues, by index */
	atomic_uint announcements;     /* a bit for each, set by the main thread */
	uint64_t ping_budget_us, lacp_due_us;
	unsigned held_count; /* mbufs that the engine is reading, or that were dropped */
	struct rte_mbuf *held[RECEIVE_BATCH_MAX];

	/* Plain datagrams that the NIC gave to the wrong core. The main thread reads them. */
	uint64_t astray[FAMILY_COUNT];

	unsigned segments_max, copy_below;
	bool sums_bodies; /* some family's checksums are in software */
	uint64_t offload_flags[FAMILY_COUNT];
	struct header_template headers;

	/* Packets for this core that other cores received. They read this line, so it is apart. */
	_Alignas(CACHE_LINE_BYTES) struct rte_ring *handoff;
};

static inline struct dpdk_queue *dpdk_queue_of(struct queue *queue)
{
	return (struct dpdk_queue *)queue;
}

/* These are the queue_ops of the same names. */
bool dpdk_receive(struct queue *queue, struct inbound_batch *batch, uint64_t now_us);
bool dpdk_receive_on_bond(struct queue *queue, struct inbound_batch *batch, uint64_t now_us);
void dpdk_release(struct queue *queue);
void dpdk_send(struct queue *queue, const struct send_batch *batch);
struct chunk dpdk_chunk_acquire(struct queue *queue);
void dpdk_chunk_release(void *context, void *handle);

void dpdk_send_packet(struct dpdk_queue *self, const struct link_packet *out);

void dpdk_queue_set_offloads(struct dpdk_queue *self, struct nic_checksums by_nic);

/* Whether the driver of `port_id` takes this family's datagrams with the queue's offloads. */
bool dpdk_queue_can_offload(const struct dpdk_queue *self, uint16_t port_id, enum ip_family family);

/* Takes over what DPDK has probed: a port, or a bond's two. Closing it does not stop DPDK. */
struct device *dpdk_device_adopt(const uint16_t *port_ids, const struct config *config,
				 struct error *error);
