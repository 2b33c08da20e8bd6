#include "control/base/clock.h"

#include <stdlib.h>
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

struct timer_call {
	timer_fired *fired;
	void *context;
	struct event *single_use; /* the timer, if it goes when it fires */
};

static void on_due(evutil_socket_t unused, short what, void *context)
{
	struct timer_call call = *(struct timer_call *)context;
	(void)unused, (void)what;
	if (call.single_use)
		timer_free(call.single_use);
	call.fired(call.context);
}

struct event *timer_new(struct event_base *loop, timer_fired *fired, void *context)
{
	struct timer_call *call = allocate_zeroed(sizeof *call);
	*call = (struct timer_call){fired, .context = context};
	return must(evtimer_new(loop, on_due, call));
}

void timer_free(struct event *timer)
{
	free(event_get_callback_arg(timer));
	event_free(timer);
}

void timer_set(struct event *timer, unsigned ms)
{
	struct timeval interval = {ms / MS_PER_S, (suseconds_t)(ms % MS_PER_S) * US_PER_MS};
	evtimer_add(timer, &interval);
}

void timer_repeat(struct event_base *loop, unsigned ms, timer_fired *fired, void *context)
{
	struct event *timer = timer_new(loop, fired, context);
	event_assign(timer, loop, -1, EV_PERSIST, on_due, event_get_callback_arg(timer));
	timer_set(timer, ms);
}

void timer_once(struct event_base *loop, unsigned ms, timer_fired *fired, void *context)
{
	struct event *timer = timer_new(loop, fired, context);
	struct timer_call *call = event_get_callback_arg(timer);
	call->single_use = timer;
	timer_set(timer, ms);
}
