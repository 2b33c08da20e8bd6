#include "gateway/quic/handshake_budget.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const uint64_t MS = NS_PER_MS;

/* Each handshake takes a millisecond, and another always waits. */
static unsigned flood(struct handshake_budget *budget, uint64_t from_ms, uint64_t until_ms)
{
	unsigned taken = 0;
	for (uint64_t now_ns = from_ms * MS; now_ns < until_ms * MS; now_ns += MS)
		if (handshake_budget_allows(budget, now_ns)) {
			handshake_budget_charge(budget, now_ns, now_ns + MS);
			taken++;
		}
	return taken;
}

static void a_flood_gets_a_quarter_of_the_time(void **state)
{
	struct handshake_budget budget = {0};
	(void)state;
	flood(&budget, 0, 1000);
	assert_int_equal(flood(&budget, 1000, 2000), 250);
}

static void a_quiet_hour_earns_only_a_short_burst(void **state)
{
	enum { HOUR_MS = 3600 * 1000 };
	struct handshake_budget budget = {0};
	(void)state;
	flood(&budget, 0, 1000);
	assert_int_equal(flood(&budget, HOUR_MS, HOUR_MS + 14), 14);
	assert_false(handshake_budget_allows(&budget, (HOUR_MS + 14) * MS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flood_gets_a_quarter_of_the_time),
		cmocka_unit_test(a_quiet_hour_earns_only_a_short_burst),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
