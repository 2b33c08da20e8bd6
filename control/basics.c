#include "control/basics.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/log.h"
#include "protocol/limits.h"

void *must(void *allocated)
{
	if (!allocated) {
		log_error("out of memory");
		abort();
	}
	return allocated;
}

void *allocate_zeroed(size_t size)
{
	return must(calloc(1, size ? size : 1));
}

char *allocate_text(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	return must(size < 0 ? NULL : text);
}

void format_into(char *out, size_t size, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(out, size, format, arguments);
	va_end(arguments);
}

struct number_text number_to_text(uint64_t number)
{
	struct number_text out;
	format_into(out.text, sizeof out.text, "%" PRIu64, number);
	return out;
}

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
