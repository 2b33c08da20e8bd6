/* From the receive queue to the engine, to the core that owns the packet, or to an answer. */
#include <rte_ethdev.h>

#include "dataplane/dpdk/queue.h"
#include "dataplane/wire/answers.h"
#include "dataplane/wire/classify.h"

/* Vector drivers round a burst down to a multiple of 8, so the batch is split in halves. */
enum { HALF_BATCH = RECEIVE_BATCH_MAX / 2 };

struct strays {
	unsigned count;
	uint64_t owners; /* a bit for each */
	struct rte_mbuf *packets[RECEIVE_BATCH_MAX];
	uint8_t owner_of[RECEIVE_BATCH_MAX];
};

static unsigned take_packets(struct dpdk_queue *self, struct rte_mbuf **packets)
{
	unsigned handed = 0;
	if (self->handoff)
		handed = rte_ring_sc_dequeue_burst(self->handoff, (void **)packets, HALF_BATCH,
						   NULL);
	unsigned fresh = rte_eth_rx_burst(self->port_id, self->index, packets + handed,
					  handed ? HALF_BATCH : RECEIVE_BATCH_MAX);
	uint64_t bytes = 0;
	for (unsigned i = handed; i < handed + fresh; i++) {
		const uint8_t *frame = rte_pktmbuf_mtod(packets[i], uint8_t *);
		rte_prefetch0(frame);
		rte_prefetch0(frame + CACHE_LINE_BYTES);
		bytes += packets[i]->pkt_len;
	}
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

static void drop(struct dpdk_queue *self, struct rte_mbuf *packet, enum drop reason)
{
	self->queue.counters.drops[reason]++;
	self->held[self->held_count++] = packet;
}

static void answer_or_drop(struct dpdk_queue *self, struct rte_mbuf *packet, struct verdict verdict,
			   uint64_t now_us)
{
	uint8_t *frame = rte_pktmbuf_mtod(packet, uint8_t *);
	if (verdict.kind == FRAME_JUNK)
		drop(self, packet, verdict.drop);
	else if (verdict.kind == FRAME_ARP_REQUEST)
		dpdk_send_frame(self, packet, answer_arp(&self->station, frame));
	else if (ping_is_affordable(&self->ping_budget_us, now_us))
		dpdk_send_frame(self, packet, answer_ping(&self->station, frame));
	else
		drop(self, packet, DROP_RATE_LIMITED);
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
	for (unsigned i = taken; i < count; i++)
		drop(self, packets[i], DROP_HANDOFF_FULL);
}

static void announce(struct dpdk_queue *self)
{
	struct rte_mbuf *packet = rte_pktmbuf_alloc(self->pools.of[POOL_PACKETS]);
	if (!packet)
		return;
	atomic_store(&self->must_announce, false);
	dpdk_send_frame(self, packet,
			announce_address(&self->station, rte_pktmbuf_mtod(packet, uint8_t *)));
}

bool dpdk_receive(struct queue *queue, struct inbound_batch *batch, uint64_t now_us)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	if (unlikely(atomic_load_explicit(&self->must_announce, memory_order_relaxed)))
		announce(self);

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
			answer_or_drop(self, packet, verdict, now_us);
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

void dpdk_release(struct queue *queue)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	rte_pktmbuf_free_bulk(self->held, self->held_count);
	self->held_count = 0;
}
