/* When the relay announces itself and asks for its gateway, in virtual time. */
#include "dataplane/net/announcements.h"
#include "tests/unit/dataplane/testing.h"

enum { ROUND_US = STATS_INTERVAL_MS * US_PER_MS };

static const uint8_t ROUTER[MAC_BYTES] = {0, 0, 0x5e, 0, 1, 1};

static struct neighbours neighbours;
static struct station station;
static struct schedule schedule;
static struct ipc_stats stats;
static unsigned counts[ERRAND_COUNT];

FIXTURE(set_up)
{
	neighbours = (struct neighbours){0};
	station = (struct station){
		.speaks = {true, true}, .has_gateway[IPV4] = true, .neighbours = &neighbours};
	schedule = (struct schedule){0};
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
		unsigned due = errands_due(&schedule, &station, &stats);
		for (enum errand errand = 0; errand < ERRAND_COUNT; errand++)
			counts[errand] += due >> errand & 1;
		if (gateway_answers && due & 1U << ERRAND_ASK_GATEWAY)
			gateway_learn(&neighbours, IPV4, ROUTER);
		stats.uptime_us += ROUND_US;
	}
}

TEST(each_return_of_the_link_is_announced_and_nothing_is_said_without_it)
{
	for (unsigned losses = 1; losses <= 2; losses++) {
		stats.link_up = true;
		pass_seconds(10, true);
		assert_int_equal(counts[ERRAND_ANNOUNCE], ANNOUNCEMENTS);
		assert_int_equal(counts[ERRAND_ANNOUNCE6], ANNOUNCEMENTS);
		assert_int_equal(counts[ERRAND_JOIN_GROUP], ANNOUNCEMENTS);
		assert_int_equal(counts[ERRAND_ASK_GATEWAY], 1);
		assert_int_equal(counts[ERRAND_ASK_GATEWAY6], 0);

		stats.link_up = false;
		pass_seconds(1, true);
		assert_memory_equal(counts, (unsigned[ERRAND_COUNT]){0}, sizeof counts);
		assert_int_equal(stats.link_losses, losses);
		assert_int_equal(stats.gateway, GATEWAY_RESOLVED);
	}
}

TEST(a_gateway_is_refreshed_forgotten_when_silent_and_found_again)
{
	pass_seconds(50, true);
	assert_int_equal(counts[ERRAND_ASK_GATEWAY], 4);
	assert_int_equal(stats.gateway6, GATEWAY_NONE);

	pass_seconds(15, false);
	assert_int_equal(counts[ERRAND_ASK_GATEWAY], GATEWAY_QUESTIONS_MAX);
	assert_int_equal(stats.gateway, GATEWAY_RESOLVED);
	pass_seconds(10, false);
	assert_int_equal(counts[ERRAND_ASK_GATEWAY], 10);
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
