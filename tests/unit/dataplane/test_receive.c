/* The receive path: what reaches the engine, what is counted instead, and what changes cores. */
#include <rte_ip.h>
#include <stdlib.h>

#include "dataplane/net/classify.h"
#include "dataplane/net/responder.h"
#include "tests/unit/dataplane/rig.h"
#include "tests/unit/dataplane/testing.h"

enum { IP_AT = 14, IP_SUM_AT = 24, UDP_AT = 34 };

static const struct bytes PAYLOAD = {(const uint8_t *)"seven b", 7};

static struct rig rig;

FIXTURE(set_up)
{
	rig_init(&rig);
	rig.config.dataplane.cores.count = 2;
	rig_start(&rig);
	return 0;
}

FIXTURE(tear_down)
{
	rig_stop_workers(&rig);
	return !rig_close(&rig);
}

static uint64_t *drops(void)
{
	return rig_queue(&rig, 0)->queue.counters.drops;
}

/* How many datagrams the engine of `core` would get, all of which must be PAYLOAD. */
static unsigned receive(unsigned core)
{
	struct queue *queue = &rig_queue(&rig, core)->queue;
	struct inbound_batch batch = {0};
	dpdk_receive(queue, &batch, rig.now_us);
	for (unsigned i = 0; i < batch.count; i++) {
		assert_int_equal(batch.datagrams[i].size, PAYLOAD.size);
		assert_memory_equal(batch.datagrams[i].data, PAYLOAD.data, PAYLOAD.size);
	}
	dpdk_release(queue);
	return batch.count;
}

static unsigned deliver(struct rte_mbuf *frame)
{
	assert_int_equal(rte_ring_enqueue(rig.rx[0], frame), 0);
	return receive(0);
}

static void fix_ip_checksum(uint8_t *bytes)
{
	memset(bytes + IP_SUM_AT, 0, sizeof(uint16_t));
	uint16_t checksum = ~rte_raw_cksum(bytes + IP_AT, UDP_AT - IP_AT);
	memcpy(bytes + IP_SUM_AT, &checksum, sizeof checksum);
}

TEST(each_fault_is_counted_under_its_reason)
{
	static const struct {
		const char *name;
		unsigned at, size;
		uint8_t bytes[4];
		enum drop reason;
	} FAULTS[] = {
		{"another MAC", 0, 2, {0x06, 0x66}, DROP_NOT_FOR_US},
		{"a multicast MAC", 0, 1, {0x01}, DROP_NOT_FOR_US},
		{"from a multicast MAC", 6, 1, {0x01}, DROP_BAD_FRAME},
		{"IPv6, which is not set up", 12, 2, {0x86, 0xdd}, DROP_OTHER_PROTOCOL},
		{"not ARP, though it says so", 12, 2, {0x08, 0x06}, DROP_BAD_FRAME},
		{"IP version 5", 14, 1, {0x55}, DROP_BAD_FRAME},
		{"a header shorter than any", 14, 1, {0x44}, DROP_BAD_FRAME},
		{"an IP length beyond the frame", 16, 2, {0, 36}, DROP_BAD_FRAME},
		{"an IP length within its header", 16, 2, {0, 19}, DROP_BAD_FRAME},
		{"a first fragment", 20, 1, {0x20}, DROP_FRAGMENT},
		{"a later fragment", 21, 1, {0x01}, DROP_FRAGMENT},
		{"TCP", 23, 1, {IPPROTO_TCP}, DROP_OTHER_PROTOCOL},
		{"a wrong IP checksum", IP_SUM_AT, 2, {1, 1}, DROP_BAD_CHECKSUM},
		{"from a multicast address", 26, 1, {224}, DROP_BAD_FRAME},
		{"from the relay's address", 26, 4, {198, 18, 0, 2}, DROP_BAD_FRAME},
		{"another address", 33, 1, {3}, DROP_NOT_FOR_US},
		{"from port 0", 34, 2, {0, 0}, DROP_BAD_FRAME},
		{"the port below", 36, 2, {7699 >> 8, 7699 & 0xff}, DROP_CLOSED_PORT},
		{"the port above", 36, 2, {7702 >> 8, 7702 & 0xff}, DROP_CLOSED_PORT},
		{"a UDP length beyond the packet", 38, 2, {0, 16}, DROP_BAD_FRAME},
		{"a UDP length within its header", 38, 2, {0, 7}, DROP_BAD_FRAME},
	};
	uint64_t expected[DROP_COUNT] = {0};
	for (size_t i = 0; i < RTE_DIM(FAULTS); i++) {
		struct rte_mbuf *frame = rig_packet(&rig, 1, 0, PAYLOAD);
		uint8_t *bytes = rte_pktmbuf_mtod(frame, uint8_t *);
		memcpy(bytes + FAULTS[i].at, FAULTS[i].bytes, FAULTS[i].size);
		if (FAULTS[i].at != IP_SUM_AT)
			fix_ip_checksum(bytes);
		expected[FAULTS[i].reason]++;
		if (deliver(frame) || memcmp(drops(), expected, sizeof expected) != 0)
			fail_msg("%s was not dropped for its reason", FAULTS[i].name);
	}
	assert_true(rte_ring_empty(rig.tx[0]));
}

/* Each cut is classified in memory of exactly its size, where ASan sees a read beyond it. */
TEST(a_frame_cut_anywhere_is_bad)
{
	struct rte_mbuf *frame = rig_packet(&rig, 1, 0, PAYLOAD);
	for (size_t size = 1; size < frame->data_len; size++) {
		uint8_t *cut = malloc(size);
		memcpy(cut, rte_pktmbuf_mtod(frame, void *), size);
		struct inbound datagram;
		struct packet_class parsed =
			classify(&rig_queue(&rig, 0)->netif, cut, size, 0, &datagram);
		free(cut);
		assert_int_equal(parsed.kind, PACKET_DROPPED);
		assert_int_equal(parsed.drop, DROP_BAD_FRAME);
	}
	rte_pktmbuf_free(frame);
}

TEST(padding_is_not_payload)
{
	struct rte_mbuf *frame = rig_packet(&rig, 1, 0, PAYLOAD);
	frame->pkt_len = frame->data_len = 60;
	assert_int_equal(deliver(frame), 1);
}

TEST(the_nic_is_believed_unless_there_is_no_checksum)
{
	for (uint8_t checksum = 0; checksum < 2; checksum++) {
		struct rte_mbuf *frame = rig_packet(&rig, 1, 0, PAYLOAD);
		frame->ol_flags = RTE_MBUF_F_RX_L4_CKSUM_BAD;
		rte_pktmbuf_mtod(frame, uint8_t *)[FRAME_HEADERS_BYTES - 1] = checksum;
		assert_int_equal(deliver(frame), !checksum);
		assert_int_equal(drops()[DROP_BAD_CHECKSUM], checksum);
	}
}

static struct rte_mbuf *ping(void)
{
	struct rte_mbuf *frame = rig_packet(&rig, 1, 0, (struct bytes){0});
	uint8_t *bytes = rte_pktmbuf_mtod(frame, uint8_t *);
	bytes[IP_SUM_AT - 1] = IPPROTO_ICMP;
	fix_ip_checksum(bytes);
	memcpy(bytes + UDP_AT, (uint8_t[8]){ECHO_REQUEST, 0, 0xff - ECHO_REQUEST, 0xff}, 8);
	return frame;
}

TEST(pings_are_answered_at_a_bounded_rate)
{
	for (unsigned i = 0; i < PING_BURST + 10; i++)
		deliver(ping());
	assert_int_equal(rte_ring_count(rig.tx[0]), PING_BURST);
	assert_int_equal(drops()[DROP_RATE_LIMITED], 10);

	rig.now_us += 5 * US_PER_S / PINGS_PER_S;
	for (unsigned i = 0; i < 10; i++)
		deliver(ping());
	assert_int_equal(rte_ring_count(rig.tx[0]), PING_BURST + 5);
}

TEST(a_burst_is_split_among_the_owners)
{
	for (unsigned i = 0; i < 30; i++)
		rte_ring_enqueue(rig.rx[0], rig_packet(&rig, i, i % 3 == 0, PAYLOAD));
	assert_int_equal(receive(0), 20);
	assert_int_equal(receive(1), 10);
	assert_int_equal(rig_queue(&rig, 0)->queue.counters.rx_packets, 30);
	assert_int_equal(rig_queue(&rig, 1)->queue.counters.rx_packets, 0);
}

TEST(a_stalled_owner_costs_only_its_own_packets)
{
	unsigned capacity = HANDOFF_RING_SLOTS - 1;
	for (unsigned i = 0; i < capacity + 7; i++)
		assert_int_equal(deliver(rig_packet(&rig, i, 1, PAYLOAD)), 0);
	assert_int_equal(drops()[DROP_HANDOFF_FULL], 7);
	assert_int_equal(rig_queue(&rig, 0)->queue.counters.handed_off, capacity);
	assert_int_equal(deliver(rig_packet(&rig, 1, 0, PAYLOAD)), 1);

	for (unsigned taken; (taken = receive(1));)
		capacity -= taken;
	assert_int_equal(capacity, 0);
	deliver(rig_packet(&rig, 1, 1, PAYLOAD));
	assert_int_equal(receive(1), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(each_fault_is_counted_under_its_reason),
		WITH_FIXTURE(a_frame_cut_anywhere_is_bad),
		WITH_FIXTURE(padding_is_not_payload),
		WITH_FIXTURE(the_nic_is_believed_unless_there_is_no_checksum),
		WITH_FIXTURE(pings_are_answered_at_a_bounded_rate),
		WITH_FIXTURE(a_burst_is_split_among_the_owners),
		WITH_FIXTURE(a_stalled_owner_costs_only_its_own_packets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
