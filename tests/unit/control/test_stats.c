#include "control/rooms/stats.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static struct stats stats;

static void take(uint64_t now_ms, uint64_t first_polls, uint64_t second_polls)
{
	struct {
		struct ipc_stats head;
		struct core_counters cores[2];
	} message = {{.uptime_us = now_ms * US_PER_MS},
		     {{.polls = first_polls}, {.polls = second_polls}}};
	assert_false(stats_take(&stats, reader_of(&message, sizeof message - 1), now_ms));
	assert_true(stats_take(&stats, reader_of(&message, sizeof message), now_ms));
}

static void one_core_that_stands_still_is_noticed_while_samples_keep_coming(void **state)
{
	uint64_t now_ms = 5000;
	(void)state;

	stats_reset(&stats, 2);
	for (; now_ms < 5000 + STANDSTILL_MS; now_ms += STATS_INTERVAL_MS) {
		take(now_ms, now_ms, 7);
		assert_int_equal(stats_stalled_core(&stats, now_ms), -1);
	}
	take(now_ms, now_ms, 7);
	assert_int_equal(stats_stalled_core(&stats, now_ms), 1);
	take(now_ms, now_ms, 8);
	assert_int_equal(stats_stalled_core(&stats, now_ms), -1);
}

static void the_window_is_one_second_and_never_spans_two_dataplanes(void **state)
{
	(void)state;
	stats_reset(&stats, 2);
	for (uint64_t now_ms = 0; now_ms <= 2500; now_ms += STATS_INTERVAL_MS)
		take(now_ms, now_ms, 1);
	assert_int_equal(stats_oldest(&stats)->head.uptime_us, 1500 * US_PER_MS);
	assert_int_equal(stats_sum(stats_newest(&stats), 2).polls, 2501);

	stats_reset(&stats, 2);
	take(100, 1, 1);
	assert_ptr_equal(stats_oldest(&stats), stats_newest(&stats));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_core_that_stands_still_is_noticed_while_samples_keep_coming),
		cmocka_unit_test(the_window_is_one_second_and_never_spans_two_dataplanes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
