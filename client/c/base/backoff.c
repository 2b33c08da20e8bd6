#include "client/c/base/backoff.h"

#include "protocol/handshake.h"

enum {
	/* Jitter adds or takes up to a quarter. */
	SLOW_RETRY_US = JOIN_INTERVAL_US_MAX * 4 / 5,
	DEAD_RETRY_US = US_PER_S,
};

void backoff_seed(struct backoff *backoff, const struct pass *pass)
{
	backoff->random = fingerprint_of(pass->instance) + pass->seat;
}

void backoff_reset(struct backoff *backoff, unsigned quick)
{
	backoff->quick_left = quick;
	backoff->interval_us = JOIN_RETRY_US;
}

uint32_t backoff_next_us(struct backoff *backoff, bool seems_dead)
{
	if (backoff->quick_left)
		backoff->quick_left--;
	else if (seems_dead)
		backoff->interval_us = (uint32_t)min(backoff->interval_us * 2, DEAD_RETRY_US);
	else
		backoff->interval_us = (uint32_t)min(backoff->interval_us * 5 / 4, SLOW_RETRY_US);
	return backoff->interval_us * 3 / 4 + backoff_jitter_us(backoff, backoff->interval_us / 2);
}

uint32_t backoff_jitter_us(struct backoff *backoff, uint32_t limit_us)
{
	/* Knuth's linear congruential generator, whose high bits are the good ones. */
	backoff->random = backoff->random * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)((backoff->random >> 32) * limit_us >> 32);
}
