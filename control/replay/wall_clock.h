/* Notices when the wall clock is stepped. Timers never use it, but the age of a file does. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

struct wall_clock {
	int64_t offset_ms;   /* from the monotonic clock */
	uint64_t stepped_ms; /* on the monotonic clock */
	uint64_t steps;
};

void wall_clock_watch(struct wall_clock *clock, struct event_base *loop);

/* False for a day after a step, which gives a wrong one time to be put right. */
bool wall_clock_is_settled(struct wall_clock *clock);
