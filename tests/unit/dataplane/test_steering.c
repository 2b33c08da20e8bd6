/* Which queue each NIC's model gives a datagram, after the steering has been set up. */
#include "dataplane/dpdk/steering.h"
#include "tests/unit/dataplane/nic_model.h"
#include "tests/unit/dataplane/testing.h"

enum { FIRST_PORT = 7700, SENDERS = 100 };

static struct steering steering;
static struct netif netif;

static void start(struct nic_model model, uint16_t cores, bool ipv4, bool ipv6)
{
	nic_model_begin(model);
	netif = (struct netif){
		.first_port = FIRST_PORT, .port_count = cores, .has_address = {ipv4, ipv6}};
	steering_start(&steering, 0, &netif, STEERING_CHOICE_AUTO);
}

static unsigned count_astray(enum ip_family family)
{
	unsigned astray = 0;
	for (unsigned core = 0; core < netif.port_count; core++)
		for (unsigned i = 0; i < SENDERS; i++)
			astray += nic_model_queue(family, FIRST_PORT + core) != core;
	return astray;
}

static void expect(const char *name, const char *reason)
{
	assert_string_equal(steering.choice.name, name);
	assert_string_equal(steering.choice.reason, reason);
}

static void carry_traffic(unsigned rounds)
{
	for (struct arrivals arrivals = steering.judged; rounds; rounds--) {
		for (enum ip_family family = 0; family < FAMILY_COUNT; family++)
			if (netif.has_address[family]) {
				arrivals.packets += (uint64_t)SENDERS * netif.port_count;
				arrivals.astray[family] += count_astray(family);
			}
		steering_judge(&steering, arrivals);
	}
}

TEST(rules_steer_both_families)
{
	start((struct nic_model){.rules = RULES_ANY, .table_size = 512}, 3, true, true);
	carry_traffic(3);
	expect("hardware", "IPv4 by flow rules; IPv6 by flow rules");
	assert_int_equal(count_astray(IPV4) + count_astray(IPV6), 0);
	steering_stop(&steering);
	assert_int_equal(nic_model_rule_count(), 0);
}

TEST(bnxt_needs_no_rule_for_the_first_queue)
{
	start((struct nic_model){.rules = RULES_BUT_FIRST_QUEUE, .table_size = 128}, 4, true, true);
	expect("hardware", "IPv4 by flow rules; IPv6 by flow rules");
	assert_int_equal(count_astray(IPV4) + count_astray(IPV6), 0);
}

TEST(x550_takes_a_masked_rule_for_ipv4_and_the_key_for_ipv6)
{
	start((struct nic_model){.rules = RULES_WITH_IPV4_MASK, .table_size = 512}, 5, true, true);
	expect("hardware", "IPv4 by flow rules; IPv6 by an RSS key (flow rules: Not supported)");
	assert_int_equal(count_astray(IPV4) + count_astray(IPV6), 0);
}

TEST(the_key_steers_any_number_of_cores_in_either_family)
{
	for (unsigned size = 64; size <= MODEL_TABLE_MAX; size *= 2)
		for (unsigned cores = 2; cores <= CORES_MAX; cores += 31)
			for (enum ip_family family = 0; family < FAMILY_COUNT; family++) {
				start((struct nic_model){.table_size = size}, cores, family == IPV4,
				      family == IPV6);
				assert_string_equal(steering.choice.name, "hardware");
				assert_int_equal(count_astray(family), 0);
			}
}

TEST(ena_gives_its_key_to_ipv4_if_it_takes_one)
{
	start((struct nic_model){.table_size = 128}, 4, true, true);
	carry_traffic(3);
	expect("hardware", "IPv4 by an RSS key (flow rules: Not supported); "
			   "IPv6 from core to core (flow rules: Not supported)");
	assert_int_equal(count_astray(IPV4), 0);

	start((struct nic_model){.table_size = 128, .refuses_key = true}, 4, true, false);
	expect("ring", "IPv4 from core to core (flow rules: Not supported)");
}

TEST(a_method_without_effect_gives_way_to_the_next)
{
	struct nic_model model = {
		.rules = RULES_WITH_IPV4_MASK, .ignores_rules = true, .table_size = 128};
	start(model, 2, true, true);
	carry_traffic(4);
	expect("hardware", "IPv4 by an RSS key (flow rules: they had no effect); "
			   "IPv6 from core to core (flow rules: Not supported)");
	assert_int_equal(count_astray(IPV4) + nic_model_rule_count(), 0);

	model.ignores_key = true;
	start(model, 2, true, false);
	carry_traffic(4);
	expect("ring", "IPv4 from core to core (flow rules: they had no effect)");
}

TEST(nothing_is_asked_of_the_nic_for_one_core_or_against_the_setting)
{
	start((struct nic_model){.rules = RULES_ANY}, 1, true, true);
	expect("none", "there is one core");
	netif.port_count = 2;
	steering_start(&steering, 0, &netif, STEERING_CHOICE_RING);
	carry_traffic(3);
	expect("ring", "steering is set to ring");
	assert_int_equal(nic_model_rule_count(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_steer_both_families),
		cmocka_unit_test(bnxt_needs_no_rule_for_the_first_queue),
		cmocka_unit_test(x550_takes_a_masked_rule_for_ipv4_and_the_key_for_ipv6),
		cmocka_unit_test(the_key_steers_any_number_of_cores_in_either_family),
		cmocka_unit_test(ena_gives_its_key_to_ipv4_if_it_takes_one),
		cmocka_unit_test(a_method_without_effect_gives_way_to_the_next),
		cmocka_unit_test(nothing_is_asked_of_the_nic_for_one_core_or_against_the_setting),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
