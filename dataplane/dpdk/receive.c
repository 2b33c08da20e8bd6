/* From the receive queue to the engine, to the core that owns the packet, or to an answer. */
#include <rte_ethdev.h>

#include "dataplane/dpdk/queue.h"
#include "dataplane/net/classify.h"

/* Vector drivers round a burst down to a multiple of 8, so the batch is split in halves. */
enum { HALF_BATCH = RECEIVE_BATCH_MAX / 2 };

enum { LACP_BURST_INTERVAL_US = 10 * US_PER_MS };

struct strays {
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
		const uint8_t *frame = rte_pktmbuf_mtod(packets[i], uint8_t *);
		rte_prefetch0(frame);
		rte_prefetch0(frame + CACHE_LINE_BYTES);
		bytes += packets[i]->pkt_len;
		flags |= packets[i]->ol_flags;
	}
	if (unlikely(flags & RTE_MBUF_F_RX_VLAN_STRIPPED))
		restore_tags(packets + handed, fresh);
	self->queue.counters.rx_packets += fresh;
	self->queue.counters.rx_bytes += bytes;
	return handed + fresh;
}

static unsigned nic_findings(const struct rte_mbuf *packet)
{
	uint64_t ip = packet->ol_flags & RTE_MBUF_F_RX_IP_CKSUM_MASK;
	uint64_t udp = packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK;
	return (ip == RTE_MBUF_F_RX_IP_CKSUM_GOOD ? NIC_IP_GOOD : 0) |
	       (udp == RTE_MBUF_F_RX_L4_CKSUM_BAD ? NIC_UDP_BAD : 0);
}

static __rte_noinline void answer_or_drop(struct dpdk_queue *self, struct rte_mbuf *packet,
					  struct verdict verdict, const struct inbound *message,
					  uint64_t now_us)
{
	struct hearing hearing = {&self->station, verdict, message, now_us, &self->ping_budget_us};
	struct link_frame answer;
	answer.size = 0;
	enum drop reason = hear(&hearing, &answer);
	if (answer.size)
		dpdk_send_frame(self, &answer);
	if (reason != NOT_DROPPED)
		self->queue.counters.drops[reason]++;
	self->held[self->held_count++] = packet;
}

static void hand_off_to(struct dpdk_queue *self, const struct strays *strays, unsigned owner)
{
	struct rte_mbuf *packets[RECEIVE_BATCH_MAX];
	unsigned count = 0;
	for (unsigned i = 0; i < strays->count; i++)
		if (strays->owner_of[i] == owner)
			packets[count++] = strays->packets[i];

	struct dpdk_queue *sibling = dpdk_queue_of(self->siblings[owner]);
	unsigned taken = rte_ring_mp_enqueue_burst(sibling->handoff, (void **)packets, count, NULL);
	doorbell_ring(&sibling->queue.doorbell);
	self->queue.counters.handed_off += taken;
	self->queue.counters.drops[DROP_HANDOFF_FULL] += count - taken;
	for (unsigned i = taken; i < count; i++)
		self->held[self->held_count++] = packets[i];
}

static __rte_noinline void run_errands(struct dpdk_queue *self)
{
	struct link_frame frame;
	for (unsigned errands = atomic_exchange(&self->errands, 0); errands;
	     errands &= errands - 1) {
		errand_write((enum errand)__builtin_ctz(errands), &self->station, &frame);
		dpdk_send_frame(self, &frame);
	}
}

bool dpdk_receive(struct queue *queue, struct inbound_batch *batch, uint64_t now_us)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	if (unlikely(atomic_load_explicit(&self->errands, memory_order_relaxed)))
		run_errands(self);

	struct rte_mbuf *packets[RECEIVE_BATCH_MAX];
	unsigned count = take_packets(self, packets);
	struct strays strays;
	strays.count = 0;
	strays.owners = 0;

	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *packet = packets[i];
		struct verdict verdict = classify(
			&self->station, rte_pktmbuf_mtod(packet, uint8_t *), packet->data_len,
			nic_findings(packet), &batch->datagrams[batch->count]);
		if (unlikely(verdict.kind != FRAME_DATAGRAM)) {
			answer_or_drop(self, packet, verdict, &batch->datagrams[batch->count],
				       now_us);
		} else if (likely(verdict.owner == self->index)) {
			self->held[self->held_count++] = packet;
			engine_expect(batch->engine, &batch->datagrams[batch->count++]);
		} else {
			strays.owners |= UINT64_C(1) << verdict.owner;
			strays.owner_of[strays.count] = (uint8_t)verdict.owner;
			strays.packets[strays.count++] = packet;
		}
	}
	for (uint64_t owners = strays.owners; owners; owners &= owners - 1)
		hand_off_to(self, &strays, (unsigned)__builtin_ctzll(owners));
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
