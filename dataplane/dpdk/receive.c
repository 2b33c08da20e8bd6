/* From the receive queue to the engine, to the core that owns the packet, or to an answer. */
#include <rte_ethdev.h>

#include "dataplane/dpdk/queue.h"
#include "dataplane/net/classify.h"
#include "protocol/assert.h"

/* Vector drivers round a burst down to a multiple of 8, so the batch is split in halves. */
enum { HALF_BATCH = RECEIVE_BATCH_MAX / 2 };

enum { LACP_BURST_INTERVAL_US = 10 * US_PER_MS };

struct handoff_batch {
	unsigned count;
	uint64_t owners; /* a bit for each */
	struct rte_mbuf *packets[RECEIVE_BATCH_MAX];
	uint8_t owner_of[RECEIVE_BATCH_MAX];
};

/* Some drivers take a VLAN tag out unasked. It goes back, so that there is one way to read it. */
static __rte_noinline void restore_tags(struct rte_mbuf **packets, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		if (packets[i]->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED)
			rte_vlan_insert(&packets[i]);
}

static unsigned take_packets(struct dpdk_queue *self, struct rte_mbuf **packets)
{
	unsigned handed = 0;
	if (self->handoff)
		handed = rte_ring_sc_dequeue_burst(self->handoff, (void **)packets, HALF_BATCH,
						   NULL);
	unsigned fresh = rte_eth_rx_burst(self->port_id, self->index, packets + handed,
					  handed ? HALF_BATCH : RECEIVE_BATCH_MAX);
	uint64_t bytes = 0, flags = 0;
	for (unsigned i = handed; i < handed + fresh; i++) {
		const uint8_t *start = rte_pktmbuf_mtod(packets[i], uint8_t *);
		rte_prefetch0(start);
		rte_prefetch0(start + CACHE_LINE_BYTES);
		bytes += packets[i]->pkt_len;
		flags |= packets[i]->ol_flags;
	}
	if (unlikely(flags & RTE_MBUF_F_RX_VLAN_STRIPPED))
		restore_tags(packets + handed, fresh);
	self->queue.counters.rx_packets += fresh;
	self->queue.counters.rx_bytes += bytes;
	return handed + fresh;
}

static unsigned rx_flags_of(const struct rte_mbuf *packet)
{
	uint64_t ip = packet->ol_flags & RTE_MBUF_F_RX_IP_CKSUM_MASK;
	uint64_t udp = packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK;
	return (ip == RTE_MBUF_F_RX_IP_CKSUM_GOOD ? NIC_IP_GOOD : 0) |
	       (udp == RTE_MBUF_F_RX_L4_CKSUM_BAD ? NIC_UDP_BAD : 0);
}

static __rte_noinline void respond_or_drop(struct dpdk_queue *self, struct rte_mbuf *packet,
					   struct packet_class parsed,
					   const struct inbound *message, uint64_t now_us)
{
	struct responder_input input = {&self->netif, parsed, message, now_us,
					&self->ping_budget_us};
	struct link_packet reply;
	reply.size = 0;
	enum drop reason = respond(&input, &reply);
	if (reply.size)
		dpdk_send_packet(self, &reply);
	if (reason != NOT_DROPPED)
		self->queue.counters.drops[reason]++;
	self->held[self->held_count++] = packet;
}

static void hand_off_to(struct dpdk_queue *self, const struct handoff_batch *handoffs,
			unsigned owner)
{
	assert_slow(owner != self->index && owner < self->netif.port_count);
	struct rte_mbuf *packets[RECEIVE_BATCH_MAX];
	unsigned count = 0;
	for (unsigned i = 0; i < handoffs->count; i++)
		if (handoffs->owner_of[i] == owner)
			packets[count++] = handoffs->packets[i];

	struct dpdk_queue *sibling = dpdk_queue_of(self->siblings[owner]);
	unsigned taken = rte_ring_mp_enqueue_burst(sibling->handoff, (void **)packets, count, NULL);
	wakeup_signal(&sibling->queue.wakeup);
	self->queue.counters.handed_off += taken;
	self->queue.counters.drops[DROP_HANDOFF_FULL] += count - taken;
	for (unsigned i = taken; i < count; i++)
		self->held[self->held_count++] = packets[i];
}

/* No NIC steers a datagram with IP options, so those must not count against it. */
static void note_astray(struct dpdk_queue *self, const struct rte_mbuf *packet,
			const struct inbound *datagram)
{
	enum ip_family family = is_mapped(datagram->from.address.ip) ? IPV4 : IPV6;
	size_t plain_size =
		self->headers.link_size + (family == IPV4 ? sizeof(struct ipv4_udp_headers)
							  : sizeof(struct ipv6_udp_headers));
	self->astray[family] += datagram->data == rte_pktmbuf_mtod(packet, uint8_t *) + plain_size;
}

static __rte_noinline void send_announcements(struct dpdk_queue *self)
{
	struct link_packet out;
	for (unsigned announcements = atomic_exchange(&self->announcements, 0); announcements;
	     announcements &= announcements - 1) {
		announcement_write((enum announcement)__builtin_ctz(announcements), &self->netif,
				   &out);
		dpdk_send_packet(self, &out);
	}
}

bool dpdk_receive(struct queue *queue, struct inbound_batch *batch, uint64_t now_us)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	if (unlikely(atomic_load_explicit(&self->announcements, memory_order_relaxed)))
		send_announcements(self);
	assert_slow(!self->held_count && !batch->count); /* the last burst has been released */

	struct rte_mbuf *packets[RECEIVE_BATCH_MAX];
	unsigned count = take_packets(self, packets);
	struct handoff_batch handoffs;
	handoffs.count = 0;
	handoffs.owners = 0;

	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *packet = packets[i];
		struct packet_class parsed = classify(
			&self->netif, rte_pktmbuf_mtod(packet, uint8_t *), packet->data_len,
			rx_flags_of(packet), &batch->datagrams[batch->count]);
		if (unlikely(parsed.kind != PACKET_DATAGRAM)) {
			respond_or_drop(self, packet, parsed, &batch->datagrams[batch->count],
					now_us);
		} else if (likely(parsed.owner == self->index)) {
			self->held[self->held_count++] = packet;
			engine_expect(batch->engine, &batch->datagrams[batch->count++]);
		} else {
			note_astray(self, packet, &batch->datagrams[batch->count]);
			handoffs.owners |= UINT64_C(1) << parsed.owner;
			handoffs.owner_of[handoffs.count] = (uint8_t)parsed.owner;
			handoffs.packets[handoffs.count++] = packet;
		}
	}
	for (uint64_t owners = handoffs.owners; owners; owners &= owners - 1)
		hand_off_to(self, &handoffs, (unsigned)__builtin_ctzll(owners));
	return count;
}

/* A bond's own LACP frames leave only with a transmit burst, so an idle one needs empty ones. */
bool dpdk_receive_on_bond(struct queue *queue, struct inbound_batch *batch, uint64_t now_us)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	if (now_us >= self->lacp_due_us) {
		struct rte_mbuf *none = NULL;
		rte_eth_tx_burst(self->port_id, self->index, &none, 0);
		self->lacp_due_us = now_us + LACP_BURST_INTERVAL_US;
	}
	return dpdk_receive(queue, batch, now_us);
}

void dpdk_release(struct queue *queue)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	rte_pktmbuf_free_bulk(self->held, self->held_count);
	self->held_count = 0;
}
