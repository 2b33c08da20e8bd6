/* Flow rules, against a stand-in for a NIC's table: no virtual driver takes any. */
#include <rte_flow.h>

#include "dataplane/dpdk/port.h"
#include "tests/unit/dataplane/testing.h"

enum { CORES = 3, FIRST_PORT = 7700 };

static struct rte_flow {
	bool live;
} rules[FAMILY_COUNT][CORES];

static unsigned capacity[FAMILY_COUNT];
static struct dpdk_port port;
static struct config config;

struct rte_flow *rte_flow_create(uint16_t port_id, const struct rte_flow_attr *attr,
				 const struct rte_flow_item pattern[],
				 const struct rte_flow_action actions[],
				 struct rte_flow_error *error)
{
	enum ip_family family = pattern[1].type == RTE_FLOW_ITEM_TYPE_IPV4 ? IPV4 : IPV6;
	const struct rte_flow_item_udp *udp = pattern[2].spec, *mask = pattern[2].mask;
	uint16_t queue = ((const struct rte_flow_action_queue *)actions[0].conf)->index;
	assert_true(port_id == port.id && attr->ingress);
	assert_int_equal(be16toh(udp->hdr.dst_port), FIRST_PORT + queue);
	assert_int_equal(mask->hdr.dst_port, UINT16_MAX);
	if (queue >= capacity[family]) {
		error->message = "table full";
		return NULL;
	}
	rules[family][queue].live = true;
	return &rules[family][queue];
}

int rte_flow_destroy(uint16_t port_id, struct rte_flow *flow, struct rte_flow_error *error)
{
	assert_true(port_id == port.id && flow->live && error);
	flow->live = false;
	return 0;
}

static void steer(unsigned ipv4_capacity, unsigned ipv6_capacity)
{
	memset(rules, 0, sizeof rules);
	capacity[IPV4] = ipv4_capacity;
	capacity[IPV6] = ipv6_capacity;
	port = (struct dpdk_port){.netif = {.first_port = FIRST_PORT,
					    .port_count = CORES,
					    .has_address = {true, true}}};
	port_steer(&port, &config);
}

static void expect(const char *steering, const char *reason, bool ipv4, bool ipv6)
{
	assert_string_equal(port.steering.name, steering);
	assert_non_null(strstr(port.steering.reason, reason));
	for (unsigned queue = 0; queue < CORES; queue++)
		assert_true(rules[IPV4][queue].live == ipv4 && rules[IPV6][queue].live == ipv6);
}

TEST(a_family_has_all_of_its_rules_or_none)
{
	steer(CORES, CORES);
	expect("hardware", "each core and family", true, true);
	steer(CORES, CORES - 1);
	expect("hardware", "IPv6 (table full)", true, false);
	steer(1, 0);
	expect("ring", "table full", false, false);

	config.dataplane.steering = STEERING_CHOICE_RING;
	steer(CORES, CORES);
	expect("ring", "set to ring", false, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(a_family_has_all_of_its_rules_or_none)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
