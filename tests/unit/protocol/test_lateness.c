#include "protocol/counters.h"
#include "tests/unit/protocol/checks.h"

TEST(buckets_meet_at_their_limits_and_are_narrow)
{
	for (unsigned bucket = 0; bucket + 1 < LATENESS_BUCKETS; bucket++) {
		uint64_t limit_us = lateness_bucket_limit_us(bucket);
		assert_int_equal(lateness_bucket(limit_us), bucket);
		assert_int_equal(lateness_bucket(limit_us + 1), bucket + 1);
		assert_true(lateness_bucket_limit_us(bucket + 1) <= (limit_us + 1) * 5 / 4);
	}
	assert_int_equal(lateness_bucket(UINT64_MAX), LATENESS_BUCKETS - 1);
}

TEST(a_quantile_is_the_limit_of_its_bucket)
{
	uint64_t buckets[LATENESS_BUCKETS] = {0};
	assert_int_equal(lateness_quantile_us(buckets, 0.99), 0);
	buckets[lateness_bucket(100)] = 990;
	buckets[lateness_bucket(5000)] = 10;
	assert_int_equal(lateness_quantile_us(buckets, 0.99), 111);
	assert_int_equal(lateness_quantile_us(buckets, 0.999), 5119);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buckets_meet_at_their_limits_and_are_narrow),
		cmocka_unit_test(a_quantile_is_the_limit_of_its_bucket),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
