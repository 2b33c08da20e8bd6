/* When the relay announces itself and asks for its gateway, in virtual time. */
#include "dataplane/net/announcements.h"
#include "tests/unit/dataplane/testing.h"

enum { ROUND_US = STATS_INTERVAL_MS * US_PER_MS };

static const uint8_t ROUTER[MAC_BYTES] = {0, 0, 0x5e, 0, 1, 1};

static struct neighbours neighbours;
static struct netif netif;
static struct announcement_schedule schedule;
static struct ipc_stats stats;
static unsigned counts[ANNOUNCEMENT_KINDS];

FIXTURE(set_up)
{
	neighbours = (struct neighbours){0};
	netif = (struct netif){
		.has_address = {true, true}, .has_gateway[IPV4] = true, .neighbours = &neighbours};
	schedule = (struct announcement_schedule){0};
	stats = (struct ipc_stats){.link_up = true};
	return 0;
}

FIXTURE(tear_down)
{
	return 0;
}

static void pass_seconds(unsigned seconds, bool gateway_answers)
{
	memset(counts, 0, sizeof counts);
	for (unsigned round = 0; round < seconds * (US_PER_S / ROUND_US); round++) {
		unsigned due = announcements_due(&schedule, &netif, &stats);
		for (enum announcement announcement = 0; announcement < ANNOUNCEMENT_KINDS;
		     announcement++)
			counts[announcement] += due >> announcement & 1;
		if (gateway_answers && due & 1U << ANNOUNCE_GATEWAY_PROBE)
			gateway_learn(&neighbours, IPV4, ROUTER);
		stats.uptime_us += ROUND_US;
	}
}

TEST(each_return_of_the_link_is_announced_and_nothing_is_said_without_it)
{
	for (unsigned losses = 1; losses <= 2; losses++) {
		stats.link_up = true;
		pass_seconds(10, true);
		assert_int_equal(counts[ANNOUNCE_ADDRESS], ANNOUNCEMENT_REPEATS);
		assert_int_equal(counts[ANNOUNCE_ADDRESS6], ANNOUNCEMENT_REPEATS);
		assert_int_equal(counts[ANNOUNCE_JOIN_GROUP], ANNOUNCEMENT_REPEATS);
		assert_int_equal(counts[ANNOUNCE_GATEWAY_PROBE], 1);
		assert_int_equal(counts[ANNOUNCE_GATEWAY6_PROBE], 0);

		stats.link_up = false;
		pass_seconds(1, true);
		assert_memory_equal(counts, (unsigned[ANNOUNCEMENT_KINDS]){0}, sizeof counts);
		assert_int_equal(stats.link_losses, losses);
		assert_int_equal(stats.gateway, GATEWAY_RESOLVED);
	}
}

TEST(a_gateway_is_refreshed_forgotten_when_silent_and_found_again)
{
	pass_seconds(50, true);
	assert_int_equal(counts[ANNOUNCE_GATEWAY_PROBE], 4);
	assert_int_equal(stats.gateway6, GATEWAY_NONE);

	pass_seconds(15, false);
	assert_int_equal(counts[ANNOUNCE_GATEWAY_PROBE], GATEWAY_PROBES_MAX);
	assert_int_equal(stats.gateway, GATEWAY_RESOLVED);
	pass_seconds(10, false);
	assert_int_equal(counts[ANNOUNCE_GATEWAY_PROBE], 10);
	assert_int_equal(stats.gateway, GATEWAY_UNRESOLVED);

	pass_seconds(2, true);
	uint8_t way_back[MAC_BYTES] = {0};
	gateway_look_up(&neighbours, IPV4, way_back);
	assert_memory_equal(way_back, ROUTER, MAC_BYTES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(each_return_of_the_link_is_announced_and_nothing_is_said_without_it),
		WITH_FIXTURE(a_gateway_is_refreshed_forgotten_when_silent_and_found_again),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
