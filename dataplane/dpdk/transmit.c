/*
 * Fan-out. Each datagram is a private mbuf with all its headers. The seats that get the same body
 * chain to the same one or two slices, which are attached to the log's chunks.
 */
#include <rte_ethdev.h>

#include "dataplane/dpdk/queue.h"
#include "protocol/assert.h"

_Static_assert(sizeof(struct ethernet_header) + sizeof(struct ipv4_udp_headers) +
			       FRAMES_HEAD_BYTES >=
		       RTE_ETHER_MIN_LEN,
	       "bnxt pads a short chain by writing to its shared tail");

struct ready_body {
	uint64_t sum;
	struct rte_mbuf *slices; /* NULL if the body is to be copied */
	uint16_t slice_count;
};

struct chunk dpdk_chunk_acquire(struct queue *queue)
{
	struct rte_mbuf *chunk = rte_pktmbuf_alloc(dpdk_queue_of(queue)->pools.of[POOL_CHUNKS]);
	return (struct chunk){chunk ? chunk->buf_addr : NULL, chunk};
}

/* Slices that the NIC still holds keep the chunk out of the pool, so sent bytes can't change. */
void dpdk_chunk_release(void *context, void *handle)
{
	(void)context;
	rte_pktmbuf_free(handle);
}

static void attach(struct rte_mbuf *mbuf, const struct slice *slice, uint32_t users)
{
	assert_slow(slice->size && users >= 1 && users <= UINT16_MAX);
	struct rte_mbuf *chunk = slice->chunk;
	rte_pktmbuf_attach(mbuf, chunk);
	mbuf->data_off = (uint16_t)(slice->data - (const uint8_t *)chunk->buf_addr);
	mbuf->pkt_len = mbuf->data_len = (uint16_t)slice->size;
	rte_mbuf_refcnt_set(mbuf, (uint16_t)users);
}

static struct ready_body make_ready(const struct dpdk_queue *self, const struct body *body)
{
	/* An empty segment is never chained: ice and bnxt refuse it. */
	uint16_t count = body->slices[1].size ? 2 : 1;
	struct ready_body ready = {self->sums_bodies ? body_sum(body) : 0, NULL, count};
	bool in_chunks = body->slices[0].chunk && body->slices[count - 1].chunk;
	struct rte_mbuf *slices[2];
	if (!in_chunks || count >= self->segments_max || body->size < self->copy_below ||
	    rte_pktmbuf_alloc_bulk(self->pools.of[POOL_SLICES], slices, count))
		return ready;

	attach(slices[0], &body->slices[0], body->users);
	if (count == 2) {
		attach(slices[1], &body->slices[1], body->users);
		slices[0]->next = slices[1];
	}
	ready.slices = slices[0];
	return ready;
}

static inline void ask_for_offloads(const struct dpdk_queue *self, struct rte_mbuf *packet,
				    enum ip_family family)
{
	if (!self->offload_flags[family])
		return;
	packet->ol_flags = self->offload_flags[family];
	packet->tx_offload = rte_mbuf_tx_offload(self->headers.link_size,
						 family == IPV4 ? sizeof(struct ipv4_header)
								: sizeof(struct ipv6_header),
						 sizeof(struct udp_header), 0, 0, 0, 0);
}

/* Always inlined, so that the head of a frame datagram is copied and summed at a fixed size. */
static __rte_always_inline uint8_t *write_headers(const struct dpdk_queue *self,
						  struct rte_mbuf *packet,
						  const struct outbound *datagram, size_t head_size,
						  size_t body_size, uint64_t body_sum)
{
	uint8_t *start = rte_pktmbuf_mtod(packet, uint8_t *);
	uint64_t sum = body_sum + checksum_sum(datagram->head, head_size);
	uint8_t *payload;
	if (likely(is_mapped(datagram->to.address.ip))) {
		payload = headers_write_ipv4(&self->headers, start, &datagram->to,
					     head_size + body_size, sum);
		ask_for_offloads(self, packet, IPV4);
	} else {
		payload = headers_write_ipv6(&self->headers, start, &datagram->to,
					     head_size + body_size, sum);
		ask_for_offloads(self, packet, IPV6);
	}
	uint8_t *end = mempcpy(payload, datagram->head, head_size);
	packet->data_len = (uint16_t)(end - start);
	packet->pkt_len = (uint32_t)(end - start + body_size);
	return end;
}

static void build_with_body(const struct dpdk_queue *self, struct rte_mbuf *packet,
			    const struct outbound *datagram, const struct body *body,
			    const struct ready_body *ready)
{
	assert_slow(datagram->head_size == FRAMES_HEAD_BYTES);
	assert_slow(FRAMES_HEAD_BYTES + body->size <= DATAGRAM_BYTES_MAX);
	uint8_t *end =
		write_headers(self, packet, datagram, FRAMES_HEAD_BYTES, body->size, ready->sum);
	if (ready->slices) {
		packet->next = ready->slices;
		packet->nb_segs = 1 + ready->slice_count;
	} else {
		body_copy(end, body);
		packet->data_len = (uint16_t)packet->pkt_len;
	}
}

/* The driver stops at each packet that it refuses. Returns how many are left. */
static uint16_t prepare(struct dpdk_queue *self, struct rte_mbuf **packets, uint16_t count)
{
	for (uint16_t ready = 0;;) {
		ready += rte_eth_tx_prepare(self->port_id, self->index, packets + ready,
					    count - ready);
		if (likely(ready == count))
			return count;
		rte_pktmbuf_free(packets[ready]);
		self->queue.counters.drops[DROP_TX_REFUSED]++;
		count--;
		memmove(packets + ready, packets + ready + 1, (count - ready) * sizeof(void *));
	}
}

/* What finds no space is dropped: waiting for a dead link would stop every room. */
static void transmit(struct dpdk_queue *self, struct rte_mbuf **packets, uint16_t count)
{
	if (self->offload_flags[IPV4] | self->offload_flags[IPV6])
		count = prepare(self, packets, count);
	/* Counted first and taken back if refused, since a sent mbuf is the driver's. */
	struct core_counters *counters = &self->queue.counters;
	uint64_t bytes = 0, chained = 0;
	for (unsigned i = 0; i < count; i++) {
		bytes += packets[i]->pkt_len;
		chained += packets[i]->nb_segs > 1;
	}
	uint16_t sent = rte_eth_tx_burst(self->port_id, self->index, packets, count);

	for (unsigned i = sent; i < count; i++) {
		bytes -= packets[i]->pkt_len;
		chained -= packets[i]->nb_segs > 1;
		rte_pktmbuf_free(packets[i]);
	}
	counters->tx_packets += sent;
	counters->tx_bytes += bytes;
	counters->tx_zero_copy += chained;
	counters->drops[DROP_TX_FULL] += count - sent;
}

/* A chunk's mbuf was last touched a tick ago, and attaching to it needs both of its lines. */
static void prefetch_chunks(const struct send_batch *batch)
{
	for (unsigned i = 0; i < batch->body_count; i++) {
		struct rte_mbuf *chunk = batch->bodies[i].slices[0].chunk;
		if (chunk) {
			rte_mbuf_prefetch_part1(chunk);
			rte_mbuf_prefetch_part2(chunk);
		}
	}
}

void dpdk_send(struct queue *queue, const struct send_batch *batch)
{
	struct dpdk_queue *self = dpdk_queue_of(queue);
	struct rte_mbuf *packets[SEND_BATCH_MAX];
	unsigned count = batch->datagram_count;
	prefetch_chunks(batch);
	if (unlikely(rte_pktmbuf_alloc_bulk(self->pools.of[POOL_PACKETS], packets, count))) {
		queue->counters.drops[DROP_NO_BUFFER] += count;
		return;
	}
	struct ready_body ready[SEND_BATCH_MAX];
	for (unsigned i = 0; i < batch->body_count; i++)
		ready[i] = make_ready(self, &batch->bodies[i]);

	for (unsigned i = 0; i < count; i++) {
		const struct outbound *datagram = &batch->datagrams[i];
		if (datagram->body == NO_BODY)
			write_headers(self, packets[i], datagram, datagram->head_size, 0, 0);
		else
			build_with_body(self, packets[i], datagram, &batch->bodies[datagram->body],
					&ready[datagram->body]);
	}
	transmit(self, packets, (uint16_t)count);
}

void dpdk_send_packet(struct dpdk_queue *self, const struct link_packet *out)
{
	assert(out->size && out->size <= sizeof out->bytes);
	struct rte_mbuf *packet = rte_pktmbuf_alloc(self->pools.of[POOL_PACKETS]);
	if (!packet) {
		self->queue.counters.drops[DROP_NO_BUFFER]++;
		return;
	}
	memcpy(rte_pktmbuf_mtod(packet, void *), out->bytes, out->size);
	packet->pkt_len = packet->data_len = (uint16_t)out->size;
	transmit(self, &packet, 1);
}

void dpdk_queue_set_offloads(struct dpdk_queue *self, struct nic_checksums by_nic)
{
	uint64_t *flags = self->offload_flags;
	flags[IPV4] = (by_nic.ip ? RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM : 0) |
		      (by_nic.udp[IPV4] ? RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_UDP_CKSUM : 0);
	flags[IPV6] = by_nic.udp[IPV6] ? RTE_MBUF_F_TX_IPV6 | RTE_MBUF_F_TX_UDP_CKSUM : 0;
	self->sums_bodies = !by_nic.udp[IPV4] || !by_nic.udp[IPV6];
	header_template_init(&self->headers, &self->netif, self->netif.first_port + self->index,
			     by_nic);
}

bool dpdk_queue_can_offload(const struct dpdk_queue *self, uint16_t port_id, enum ip_family family)
{
	static const uint8_t HEAD[FRAMES_HEAD_BYTES];
	struct outbound datagram = {.head = HEAD};
	struct rte_mbuf *packet = rte_pktmbuf_alloc(self->pools.of[POOL_PACKETS]);
	if (!packet)
		return false;
	if (family == IPV4)
		datagram.to.address = address_from_ipv4((const uint8_t[IPV4_BYTES]){0}, 0);
	write_headers(self, packet, &datagram, sizeof HEAD, 0, 0);
	bool taken = rte_eth_tx_prepare(port_id, self->index, &packet, 1);
	rte_pktmbuf_free(packet);
	return taken;
}
