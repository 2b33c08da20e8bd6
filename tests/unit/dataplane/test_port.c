/* The whole device on models of NICs: what it asks for, and what it does when it is refused. */
#include <rte_timer.h>

#include "tests/unit/dataplane/nic_model.h"
#include "tests/unit/dataplane/rig.h"
#include "tests/unit/dataplane/testing.h"

static const struct nic_model ENA = {"net_ena", .table_size = 128, .refuses_ipv6_offload = true,
				     .needs_power_of_two = true};

static struct rig rig;
static struct error error;

FIXTURE(set_up)
{
	rig_init(&rig);
	return 0;
}

FIXTURE(tear_down)
{
	rig_stop_workers(&rig);
	return !rig_close(&rig);
}

static void start(struct nic_model model)
{
	nic_model_begin(model);
	rig_start(&rig);
}

static bool is_alive(void)
{
	return rig.device->watch(rig.device, &(struct ipc_stats){0}, &error);
}

static struct address ipv4_host(uint16_t port)
{
	return address_from_ipv4((const uint8_t[]){198, 19, 0, 1}, port);
}

static void send_to(const struct address *addresses, unsigned count)
{
	static struct send_batch batch;
	for (batch.datagram_count = 0; batch.datagram_count < count; batch.datagram_count++)
		batch.datagrams[batch.datagram_count] =
			(struct outbound){{.address = addresses[batch.datagram_count]},
					  (const uint8_t *)"hi",
					  2,
					  NO_BODY};
	dpdk_send(rig.device->queues[0], &batch);
}

static struct rte_mbuf take_sent(struct flat_frame *flat)
{
	struct rte_mbuf *packet = NULL;
	REQUIRE(rte_ring_dequeue(rig.tx[0], (void **)&packet) == 0);
	struct rte_mbuf copy = *packet;
	rig_flatten(flat, packet);
	rte_pktmbuf_free(packet);
	return copy;
}

TEST(ena_sums_ipv4_and_leaves_ipv6_to_software)
{
	enum { IP_AT = 14, UDP_AT = 54 };
	const struct address to[] = {{{0x20, 1, 0xd, 0xb8, [15] = 7}, 5000}, ipv4_host(5000)};
	memcpy(rig.config.dataplane.address6.ip,
	       (uint8_t[IPV6_BYTES]){0x20, 1, 0xd, 0xb8, [15] = 2}, IPV6_BYTES);
	rig.config.lines[CONFIG_dataplane_address6] = 1;
	start(ENA);
	assert_string_equal(rig.device->checksums.reason, "for IPv4; the driver refuses IPv6");

	struct flat_frame flat;
	struct rte_ipv6_hdr ip;
	send_to(to, 2);
	assert_int_equal(take_sent(&flat).ol_flags, 0);
	memcpy(&ip, flat.bytes + IP_AT, sizeof ip);
	uint32_t sum = rte_raw_cksum(flat.bytes + UDP_AT, flat.size - UDP_AT) +
		       rte_ipv6_phdr_cksum(&ip, 0);
	assert_int_equal(sum % UINT16_MAX, 0);
	assert_true(take_sent(&flat).ol_flags & RTE_MBUF_F_TX_UDP_CKSUM);
}

TEST(a_refused_packet_takes_no_other_with_it)
{
	const struct address to[] = {ipv4_host(9), ipv4_host(1), ipv4_host(9),
				     ipv4_host(9), ipv4_host(2), ipv4_host(9)};
	start((struct nic_model){.refused_port = 9});
	send_to(to, RTE_DIM(to));

	const struct core_counters *counters = &rig.device->queues[0]->counters;
	assert_int_equal(counters->tx_packets, 2);
	assert_int_equal(counters->drops[DROP_TX_REFUSED], 4);
	assert_int_equal(counters->drops[DROP_TX_FULL], 0);
	for (uint8_t port = 1; port <= 2; port++) {
		struct flat_frame flat;
		take_sent(&flat);
		assert_int_equal(flat.bytes[FRAME_HEADERS_BYTES - 5], port);
	}
}

TEST(ena_gets_a_power_of_two_of_descriptors)
{
	rig.config.dataplane.rx_descriptors = 3000;
	start(ENA);
	assert_int_equal(nic.rx_descriptors, 2048);
}

TEST(the_pools_cover_the_rings_that_the_driver_insists_on)
{
	rig.config.dataplane.rx_descriptors = rig.config.dataplane.tx_descriptors = 64;
	start((struct nic_model){.descriptors_min = 4096});
	assert_int_equal(nic.rx_descriptors, 4096);
	assert_true(rig_queue(&rig, 0)->pools.of[POOL_PACKETS]->size > 2 * 4096);
}

TEST(a_port_that_copies_asks_for_no_chains_and_gets_its_fixed_speed)
{
	rig.config.dataplane.copy_below = DATAGRAM_BYTES_MAX;
	rig.config.dataplane.link_mbps = 25000;
	start((struct nic_model){.speeds = RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_25G});
	assert_false(nic.settings.txmode.offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	assert_int_equal(nic.settings.link_speeds,
			 RTE_ETH_LINK_SPEED_FIXED | RTE_ETH_LINK_SPEED_25G);
}

/* Returns how many were handed off. With `options`, as a forger might send them, all to queue 0. */
static uint64_t receive_for_core_1(unsigned count, bool options)
{
	enum { IP_AT = 14, IP_BYTES = 20, OPTION_BYTES = 4 };
	uint64_t before = rig.device->queues[0]->counters.handed_off;
	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *packet =
			rig_packet(&rig, i, 1, (struct bytes){(uint8_t *)"hi", 2});
		unsigned queue = nic_model_queue(IPV4, rig.config.dataplane.udp_port + 1);
		if (options) {
			uint8_t *start = (uint8_t *)rte_pktmbuf_prepend(packet, OPTION_BYTES);
			REQUIRE(start);
			memmove(start, start + OPTION_BYTES, IP_AT + IP_BYTES);
			memset(start + IP_AT + IP_BYTES, 1, OPTION_BYTES);
			struct ipv4_header *ip = (struct ipv4_header *)(start + IP_AT);
			ip->version_and_size++;
			ip->total_size = htobe16(be16toh(ip->total_size) + OPTION_BYTES);
			ip->checksum = 0;
			ip->checksum = checksum_finish(checksum_sum(ip, IP_BYTES + OPTION_BYTES));
		}
		REQUIRE(rte_ring_enqueue(rig.rx[options ? 0 : queue], packet) == 0);
		worker_poll(&rig.workers[0], rig.now_us);
		worker_poll(&rig.workers[1], rig.now_us);
	}
	assert_true(is_alive());
	return rig.device->queues[0]->counters.handed_off - before;
}

TEST(steering_follows_how_plain_datagrams_really_arrive)
{
	rig.config.dataplane.cores.count = 2;
	start((struct nic_model){.rules = RULES_ANY, .ignores_rules = true, .table_size = 128});
	assert_true(nic.drops_when_full);
	assert_int_equal(receive_for_core_1(200, true), 200);
	assert_string_equal(rig.device->steering.reason, "IPv4 by flow rules");

	assert_in_range(receive_for_core_1(200, false), 60, 140);
	assert_int_equal(receive_for_core_1(200, false), 0);
	assert_non_null(strstr(rig.device->steering.reason, "IPv4 by an RSS key"));
}

TEST(a_removal_ends_the_device)
{
	start((struct nic_model){0});
	assert_true(is_alive());
	rte_eth_dev_callback_process(nic_model_device(), RTE_ETH_EVENT_INTR_RMV, NULL);
	assert_false(is_alive());
	assert_string_equal(error.text, "the network port was removed");
}

static void raise_reset(struct rte_timer *timer, void *device)
{
	(void)timer;
	rte_eth_dev_callback_process(device, RTE_ETH_EVENT_INTR_RESET, NULL);
}

TEST(a_reset_that_only_a_drivers_timer_finds_ends_the_device)
{
	static struct rte_timer watchdog;
	start(ENA);
	assert_true(is_alive());
	assert_int_equal(rte_timer_subsystem_init(), 0);
	rte_timer_init(&watchdog);
	rte_timer_reset_sync(&watchdog, 0, SINGLE, rte_lcore_id(), raise_reset, nic_model_device());
	rte_delay_us_block(1);
	assert_false(is_alive());
	assert_string_equal(error.text, "the network port was reset");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(steering_follows_how_plain_datagrams_really_arrive),
		WITH_FIXTURE(ena_sums_ipv4_and_leaves_ipv6_to_software),
		WITH_FIXTURE(a_refused_packet_takes_no_other_with_it),
		WITH_FIXTURE(ena_gets_a_power_of_two_of_descriptors),
		WITH_FIXTURE(the_pools_cover_the_rings_that_the_driver_insists_on),
		WITH_FIXTURE(a_port_that_copies_asks_for_no_chains_and_gets_its_fixed_speed),
		WITH_FIXTURE(a_removal_ends_the_device),
		WITH_FIXTURE(a_reset_that_only_a_drivers_timer_finds_ends_the_device),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
