#include "control/base/clock.h"

#include <time.h>

#include "control/base/memory.h"
#include "protocol/limits.h"

static uint64_t clock_ms(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * MS_PER_S + (uint64_t)now.tv_nsec / 1000000;
}

uint64_t monotonic_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

uint64_t unix_ms(void)
{
	return clock_ms(CLOCK_REALTIME);
}

struct timeval interval_of_ms(unsigned ms)
{
	return (struct timeval){ms / MS_PER_S, (suseconds_t)(ms % MS_PER_S) * US_PER_MS};
}

void timer_set(struct event *timer, unsigned ms)
{
	struct timeval interval = interval_of_ms(ms);
	evtimer_add(timer, &interval);
}

void timer_repeat(struct event_base *loop, unsigned ms, event_callback_fn callback, void *context)
{
	timer_set(must(event_new(loop, -1, EV_PERSIST, callback, context)), ms);
}

void timer_once(struct event_base *loop, unsigned ms, event_callback_fn callback, void *context)
{
	struct timeval interval = interval_of_ms(ms);
	if (event_base_once(loop, -1, EV_TIMEOUT, callback, context, &interval) != 0)
		must(NULL);
}
