#include "control/replay/wall_clock.h"

#include <stdlib.h>

#include "common/log.h"
#include "control/base/clock.h"

enum { CHECK_MS = 500, STEP_MS_MIN = 2000, SETTLING_MS = 24 * 3600 * MS_PER_S };

static int64_t offset_ms(void)
{
	return (int64_t)(unix_ms() - monotonic_ms());
}

static void look_for_step(void *context)
{
	struct wall_clock *clock = context;
	/* Twice, since a process that is stopped between its two readings sees a false step. */
	if (llabs(offset_ms() - clock->offset_ms) < STEP_MS_MIN)
		return;
	int64_t step_ms = offset_ms() - clock->offset_ms;
	if (llabs(step_ms) < STEP_MS_MIN)
		return;
	clock->offset_ms += step_ms;
	clock->stepped_ms = monotonic_ms();
	clock->steps++;
	log_warning("the wall clock was stepped by %+.0f s; matches go on, and for a day no replay "
		    "is deleted for its age",
		    (double)step_ms / MS_PER_S);
}

void wall_clock_watch(struct wall_clock *clock, struct event_base *loop)
{
	clock->offset_ms = offset_ms();
	timer_repeat(loop, CHECK_MS, look_for_step, clock);
}

bool wall_clock_is_settled(struct wall_clock *clock)
{
	look_for_step(clock);
	return !clock->steps || monotonic_ms() - clock->stepped_ms >= SETTLING_MS;
}
