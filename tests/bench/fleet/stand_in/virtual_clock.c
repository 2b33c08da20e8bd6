#include "tests/bench/fleet/stand_in/virtual_clock.h"

#include "protocol/limits.h"
#include "protocol/numbers.h"

enum {
	STEP_US_MAX = US_PER_MS,
	/* A short delay is made up for. After a longer one the clock stays behind. */
	CATCH_UP_US_MAX = 50 * US_PER_MS,
};

void virtual_clock_run(struct virtual_clock *clock, uint64_t duration_us, bool fast_forward)
{
	clock->stop_at_us = clock->now_us + duration_us;
	clock->fast_forward = fast_forward;
}

bool virtual_clock_step(struct virtual_clock *clock, uint64_t deadline_us, uint64_t real_us)
{
	if (clock->now_us >= clock->stop_at_us)
		return false;
	uint64_t limit_us = min(clock->now_us + STEP_US_MAX, clock->stop_at_us);
	uint64_t step_us = min(max(deadline_us, clock->now_us + 1), limit_us) - clock->now_us;
	if (!clock->fast_forward) {
		uint64_t due_us = max(clock->last_step_us, real_us - CATCH_UP_US_MAX) +
				  step_us * max(clock->slowdown, 1);
		if (real_us < due_us)
			return false;
		clock->last_step_us = due_us;
	}
	clock->now_us += step_us;
	return true;
}
