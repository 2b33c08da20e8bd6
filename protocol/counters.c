#include "protocol/counters.h"

uint64_t lateness_bucket_limit_us(unsigned bucket)
{
	if (bucket < 4)
		return bucket;
	return ((uint64_t)(bucket % 4 + 5) << (bucket / 4 - 1)) - 1;
}

uint64_t lateness_quantile_us(const uint64_t buckets[LATENESS_BUCKETS], double fraction)
{
	uint64_t total = 0, seen = 0;
	for (unsigned i = 0; i < LATENESS_BUCKETS; i++)
		total += buckets[i];
	for (unsigned i = 0; total && i < LATENESS_BUCKETS; i++) {
		seen += buckets[i];
		if ((double)seen >= fraction * (double)total)
			return lateness_bucket_limit_us(i);
	}
	return 0;
}
