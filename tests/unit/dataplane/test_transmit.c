/* The transmit path, given batches that an engine would make only now and then. */
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <sodium.h>

#include "tests/unit/dataplane/rig.h"
#include "tests/unit/dataplane/testing.h"

enum { SEATS = 3, IP_AT = 14, IP_SUM_AT = 24, UDP_AT = 34, UDP_SUM_AT = 40 };

static struct rig rig;
static struct dpdk_queue *queue;
static struct chunk chunks[2];
static struct send_batch batch;
static uint8_t head[FRAMES_HEAD_BYTES];

FIXTURE(set_up)
{
	rig_init(&rig);
	rig_start(&rig);
	queue = rig_queue(&rig, 0);
	const uint8_t seed[randombytes_SEEDBYTES] = {0};
	randombytes_buf_deterministic(head, sizeof head, seed);
	for (uint8_t i = 0; i < 2; i++) {
		chunks[i] = dpdk_chunk_acquire(&queue->queue);
		randombytes_buf_deterministic(chunks[i].data, LOG_PAGE_BYTES,
					      (const uint8_t[randombytes_SEEDBYTES]){i + 1});
	}
	return 0;
}

static bool close_rig(void)
{
	for (unsigned i = 0; i < 2; i++)
		dpdk_chunk_release(NULL, chunks[i].handle);
	rig_stop_workers(&rig);
	return rig_close(&rig);
}

FIXTURE(tear_down)
{
	return !close_rig();
}

static void fill_batch(unsigned offset, uint32_t first_size, uint32_t second_size)
{
	batch = (struct send_batch){.datagram_count = SEATS, .body_count = 1};
	batch.bodies[0] = (struct body){
		.slices = {{chunks[0].data + offset, chunks[0].handle, first_size},
			   {chunks[1].data, chunks[1].handle, second_size}},
		.size = first_size + second_size,
		.users = SEATS,
	};
	for (unsigned i = 0; i < SEATS; i++) {
		struct address to =
			address_from_ipv4((uint8_t[]){198, 19, 255, 250 + i}, 65000 + i);
		batch.datagrams[i] = (struct outbound){{to, .link = {2}}, head, sizeof head, 0};
	}
}

/* As a NIC does: each sum runs over its field as the dataplane left it. */
static void offload_checksums(struct flat_frame *flat, const struct rte_mbuf *frame)
{
	if (frame->ol_flags) {
		assert_true(frame->ol_flags & RTE_MBUF_F_TX_IPV4);
		assert_int_equal(frame->l2_len, IP_AT);
		assert_int_equal(frame->l3_len, UDP_AT - IP_AT);
	}
	uint16_t ip = ~rte_raw_cksum(flat->bytes + IP_AT, UDP_AT - IP_AT);
	uint16_t udp = ~rte_raw_cksum(flat->bytes + UDP_AT, flat->size - UDP_AT);
	if (frame->ol_flags & RTE_MBUF_F_TX_IP_CKSUM)
		memcpy(flat->bytes + IP_SUM_AT, &ip, sizeof ip);
	if (frame->ol_flags & RTE_MBUF_F_TX_UDP_CKSUM)
		memcpy(flat->bytes + UDP_SUM_AT, &udp, sizeof udp);
}

/* Sends the batch, checks every datagram, and returns the last one's UDP checksum. */
static uint16_t send_and_expect(unsigned segments)
{
	dpdk_send(&queue->queue, &batch);
	const struct slice *slices = batch.bodies[0].slices;
	struct flat_frame flat;
	for (unsigned i = 0; i < SEATS; i++) {
		struct rte_mbuf *frame = NULL;
		REQUIRE(rte_ring_dequeue(rig.tx[0], (void **)&frame) == 0);
		assert_int_equal(frame->nb_segs, segments);
		rig_flatten(&flat, frame);
		offload_checksums(&flat, frame);
		rte_pktmbuf_free(frame);

		assert_true(rig_is_sound_udp(&flat));
		const uint8_t *body = flat.bytes + FRAME_HEADERS_BYTES + sizeof head;
		assert_int_equal(flat.bytes + flat.size - body, batch.bodies[0].size);
		assert_memory_equal(body - sizeof head, head, sizeof head);
		assert_memory_equal(body, slices[0].data, slices[0].size);
		assert_memory_equal(body + slices[0].size, slices[1].data, slices[1].size);
	}
	uint16_t checksum;
	memcpy(&checksum, flat.bytes + UDP_SUM_AT, sizeof checksum);
	return checksum;
}

TEST(checksums_hold_for_any_offset_and_lengths)
{
	static const uint32_t SIZES[] = {0, 1, 2, 3, 4, 5, 63, 64, 333, 570};
	for (unsigned offset = 0; offset < 4; offset++)
		for (size_t first = 1; first < RTE_DIM(SIZES); first++)
			for (size_t second = 0; second < RTE_DIM(SIZES); second++) {
				fill_batch(offset, SIZES[first], SIZES[second]);
				send_and_expect(second ? 3 : 2);
			}
}

TEST(a_sum_of_zero_is_sent_as_all_ones)
{
	fill_batch(0, 100, 0);
	memset(chunks[0].data, 0, sizeof(uint16_t));
	uint16_t checksum = send_and_expect(2);
	memcpy(chunks[0].data, &checksum, sizeof checksum);
	assert_int_equal(send_and_expect(2), UINT16_MAX);
}

TEST(each_offload_works_alone_and_with_the_other)
{
	const struct nic_checksums choices[] = {
		{.ip = true}, {.udp = {true, true}}, {true, {true, true}}, {.udp[IPV6] = true}};
	for (size_t i = 0; i < RTE_DIM(choices); i++) {
		dpdk_queue_set_offloads(queue, choices[i]);
		fill_batch(1, 77, 30);
		send_and_expect(3);
	}
}

TEST(a_body_is_copied_where_it_cannot_be_shared)
{
	fill_batch(1, 77, 30);
	for (queue->segments_max = 1; queue->segments_max < 3; queue->segments_max++)
		send_and_expect(1);

	queue->copy_below = 108;
	send_and_expect(1);
	queue->copy_below = 107;

	struct rte_mbuf *hoard = rig_hoard(&rig, POOL_SLICES);
	send_and_expect(1);
	rte_pktmbuf_free(hoard);

	for (unsigned i = 0; i < 2; i++) {
		batch.bodies[0].slices[i].chunk = NULL;
		send_and_expect(1);
		batch.bodies[0].slices[i].chunk = chunks[i].handle;
	}
	assert_int_equal(queue->queue.counters.tx_zero_copy, 0);
	send_and_expect(3);
	assert_int_equal(queue->queue.counters.tx_zero_copy, SEATS);
}

TEST(without_buffers_a_batch_is_dropped_and_counted)
{
	fill_batch(0, 100, 0);
	struct rte_mbuf *hoard = rig_hoard(&rig, POOL_PACKETS);
	dpdk_send(&queue->queue, &batch);
	rte_pktmbuf_free(hoard);
	assert_int_equal(queue->queue.counters.drops[DROP_NO_BUFFER], SEATS);
	send_and_expect(2);
}

TEST(what_a_full_queue_refuses_is_freed_and_counted)
{
	fill_batch(0, 100, 10);
	unsigned room = 10 * SEATS + 1;
	rig.tx[0]->capacity = room;
	for (unsigned i = 0; i < 12; i++)
		dpdk_send(&queue->queue, &batch);
	const struct core_counters *counters = &queue->queue.counters;
	assert_int_equal(counters->tx_packets, room);
	assert_int_equal(counters->tx_zero_copy, room);
	assert_int_equal(counters->tx_bytes, room * (FRAME_HEADERS_BYTES + sizeof head + 110));
	assert_int_equal(counters->drops[DROP_TX_FULL], 12 * SEATS - room);

	for (void *sent; rte_ring_dequeue(rig.tx[0], &sent) == 0;)
		rte_pktmbuf_free(sent);
	send_and_expect(3);
}

TEST(a_lost_mbuf_is_noticed_at_the_stop)
{
	assert_non_null(dpdk_chunk_acquire(&queue->queue).data);
	assert_false(close_rig());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(checksums_hold_for_any_offset_and_lengths),
		WITH_FIXTURE(a_sum_of_zero_is_sent_as_all_ones),
		WITH_FIXTURE(each_offload_works_alone_and_with_the_other),
		WITH_FIXTURE(a_body_is_copied_where_it_cannot_be_shared),
		WITH_FIXTURE(without_buffers_a_batch_is_dropped_and_counted),
		WITH_FIXTURE(what_a_full_queue_refuses_is_freed_and_counted),
		cmocka_unit_test_setup(a_lost_mbuf_is_noticed_at_the_stop, set_up),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
