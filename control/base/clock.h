/* Clocks, and timers on the event loop. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

enum { MS_PER_S = 1000 };

uint64_t monotonic_ms(void);
uint64_t unix_ms(void);

typedef void timer_fired(void *context);

struct event *timer_new(struct event_base *loop, timer_fired *fired, void *context);
void timer_free(struct event *timer);
void timer_set(struct event *timer, unsigned ms);

void timer_repeat(struct event_base *loop, unsigned ms, timer_fired *fired, void *context);
void timer_once(struct event_base *loop, unsigned ms, timer_fired *fired, void *context);
