/* IPv6 and VLAN tags where only a NIC or a hostile link would show a fault. */
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <stdlib.h>

#include "dataplane/net/classify.h"
#include "tests/unit/dataplane/rig.h"
#include "tests/unit/dataplane/testing.h"

enum { VLAN = 42, IP_AT = 18, UDP_AT = 58, UDP_SUM_AT = 64, DAMAGED_FRAMES = 200000 };

static const struct interface6_address RELAY = {{0x20, 1, 0xd, 0xb8, [15] = 2}, 64};
static const struct interface6_address PLAYER = {{0x20, 1, 0xd, 0xb8, [15] = 9}, 64};

static struct rig rig;
static struct dpdk_queue *queue;
static struct netif neighbour; /* whose gateway is the relay */

FIXTURE(set_up)
{
	rig_init(&rig);
	rig.config.dataplane.address6 = RELAY;
	rig.config.dataplane.vlan = VLAN;
	rig_start(&rig);
	queue = rig_queue(&rig, 0);

	struct config config = rig.config;
	config.dataplane.address6 = PLAYER;
	config.dataplane.address.ip[3] = 9;
	memcpy(config.dataplane.gateway, rig.config.dataplane.address.ip, IPV4_BYTES);
	memcpy(config.dataplane.gateway6, RELAY.ip, IPV6_BYTES);
	netif_init(&neighbour, &config, (const uint8_t[MAC_BYTES]){2, 0, 0, 0, 0, 9}, NULL);
	return 0;
}

FIXTURE(tear_down)
{
	rig_stop_workers(&rig);
	return !rig_close(&rig);
}

TEST(a_nic_is_told_where_ipv6_begins_and_what_to_sum)
{
	dpdk_queue_set_offloads(queue, (struct nic_checksums){true, {true, true}});
	static struct send_batch batch = {.datagram_count = 1};
	batch.datagrams[0] =
		(struct outbound){.head = (const uint8_t *)"odd", .head_size = 3, .body = NO_BODY};
	memcpy(batch.datagrams[0].to.address.ip, PLAYER.ip, IPV6_BYTES);
	dpdk_send(&queue->queue, &batch);

	struct rte_mbuf *frame = NULL;
	REQUIRE(rte_ring_dequeue(rig.tx[0], (void **)&frame) == 0);
	assert_int_equal(frame->ol_flags, RTE_MBUF_F_TX_IPV6 | RTE_MBUF_F_TX_UDP_CKSUM);
	assert_int_equal(frame->l2_len, IP_AT);
	assert_int_equal(frame->l3_len, UDP_AT - IP_AT);
	assert_int_equal(*rte_pktmbuf_mtod_offset(frame, uint16_t *, UDP_SUM_AT),
			 rte_ipv6_phdr_cksum(rte_pktmbuf_mtod_offset(frame, void *, IP_AT), 0));
	rte_pktmbuf_free(frame);
}

TEST(a_tag_that_the_nic_took_out_still_counts)
{
	for (int vlan = VLAN - 1; vlan <= VLAN; vlan++) {
		struct rte_mbuf *frame = rig_packet(&rig, 1, 0, (struct bytes){0});
		frame->ol_flags = RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
		frame->vlan_tci = (uint16_t)vlan;
		rte_ring_enqueue(rig.rx[0], frame);
		struct inbound_batch batch = {0};
		dpdk_receive(&queue->queue, &batch, rig.now_us);
		dpdk_release(&queue->queue);
		assert_int_equal(batch.count, vlan == VLAN);
	}
}

TEST(both_families_share_one_budget_of_echoes)
{
	uint8_t echo[] = {ECHO_REQUEST, 0, 0, 0, 0, 0, 0, 0},
		echo6[] = {ECHO6_REQUEST, 0, 0, 0, 0, 0, 0, 0};
	struct inbound ping = {.data = echo, .size = sizeof echo},
		       ping6 = {.data = echo6, .size = sizeof echo6};
	memcpy(ping6.from.address.ip, PLAYER.ip, IPV6_BYTES);
	struct responder_input input = {
		&queue->netif, {.kind = PACKET_ICMP}, &ping, rig.now_us, &queue->ping_budget_us};
	struct link_packet answer;
	for (unsigned i = 1; i < PING_BURST; i++)
		assert_int_equal(respond(&input, &answer), NOT_DROPPED);
	input.message = &ping6;
	input.parsed.kind = PACKET_ICMP6;
	assert_int_equal(respond(&input, &answer), NOT_DROPPED);
	assert_int_equal(respond(&input, &answer), DROP_RATE_LIMITED);
}

/* Random damage would nearly always end at the checksum, so a plain ICMPv6 one is fixed. */
static void fix_checksum(uint8_t *bytes, size_t size)
{
	const struct ipv6_header *ip = (const void *)(bytes + IP_AT);
	struct icmp_header *icmp = (void *)(bytes + UDP_AT);
	if (size < UDP_AT + sizeof *icmp || be16toh(ip->payload_size) > size - UDP_AT)
		return;
	icmp->checksum = 0;
	icmp->checksum = icmp6_checksum(ip, icmp, be16toh(ip->payload_size));
}

/* The frame is in memory of exactly its size, where ASan sees a read beyond it. */
static bool is_answered(const struct link_packet *frame)
{
	uint8_t *bytes = memcpy(malloc(frame->size), frame->bytes, frame->size);
	struct inbound message;
	struct packet_class parsed = classify(&queue->netif, bytes, frame->size, 0, &message);
	struct link_packet answer;
	answer.size = 0;
	if (parsed.kind != PACKET_DROPPED) {
		assert_true(message.data >= bytes &&
			    message.data + message.size <= bytes + frame->size);
		respond(&(struct responder_input){&queue->netif, parsed, &message, rig.now_us,
						  &queue->ping_budget_us},
			&answer);
	}
	free(bytes);
	assert_true(answer.size <= frame->size + 8);
	return answer.size;
}

TEST(damaged_frames_are_read_within_their_bounds)
{
	unsigned seed = 1, answered = 0;
	for (unsigned i = 0; i < DAMAGED_FRAMES; i++) {
		struct link_packet frame;
		announcement_write(i % ANNOUNCEMENT_KINDS, &neighbour, &frame);
		for (int damage = rand_r(&seed) % 4; damage; damage--)
			frame.bytes[rand_r(&seed) % frame.size] =
				(uint8_t)(rand_r(&seed) >> rand_r(&seed) % 32);
		if (rand_r(&seed) % 4 == 0)
			frame.size = 1 + rand_r(&seed) % frame.size;
		fix_checksum(frame.bytes, frame.size);
		answered += is_answered(&frame);
	}
	assert_in_range(answered, DAMAGED_FRAMES / 20, DAMAGED_FRAMES / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(a_nic_is_told_where_ipv6_begins_and_what_to_sum),
		WITH_FIXTURE(a_tag_that_the_nic_took_out_still_counts),
		WITH_FIXTURE(both_families_share_one_budget_of_echoes),
		WITH_FIXTURE(damaged_frames_are_read_within_their_bounds),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
