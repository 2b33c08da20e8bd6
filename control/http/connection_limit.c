#include "control/http/connection_limit.h"

#include <event2/bufferevent.h>
#include <stdbool.h>

#include "control/base/clock.h"
#include "control/base/memory.h"

enum { VISITORS_MAX = 128, VISIT_MS_MAX = 5000, SWEEP_MS = 500 };
enum { HEADERS_BYTES_MAX = 8192, BODY_BYTES_MAX = 1024, UNREAD_BYTES_MAX = 2 * HEADERS_BYTES_MAX };

struct visitor {
	struct bufferevent *stream; /* with a reference of our own; NULL if the place is free */
	uint64_t arrived_ms;
};

struct visitors {
	struct visitor places[VISITORS_MAX];
	uint64_t cut_off;
};

/* libevent does not say when it is done with a stream, but it takes its callbacks off. */
static bool has_left(const struct visitor *visitor)
{
	bufferevent_event_cb on_event;
	bufferevent_getcb(visitor->stream, NULL, NULL, &on_event, NULL);
	return !on_event;
}

/* As a timeout, so that libevent cleans up as it does after its own. */
static void see_out(struct visitors *visitors, struct visitor *visitor)
{
	visitors->cut_off += !has_left(visitor);
	bufferevent_trigger_event(visitor->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
	bufferevent_decref(visitor->stream);
	*visitor = (struct visitor){0};
}

static void sweep(struct visitors *visitors)
{
	uint64_t now_ms = monotonic_ms();
	for (struct visitor *visitor = visitors->places; visitor < visitors->places + VISITORS_MAX;
	     visitor++)
		if (visitor->stream &&
		    (has_left(visitor) || now_ms - visitor->arrived_ms >= VISIT_MS_MAX))
			see_out(visitors, visitor);
}

static void on_sweep_due(evutil_socket_t unused, short what, void *visitors)
{
	(void)unused, (void)what;
	sweep(visitors);
}

/* The oldest makes way, so that idle connections can't lock a health check out. */
static struct visitor *make_place(struct visitors *visitors)
{
	struct visitor *oldest = visitors->places;
	sweep(visitors);
	for (struct visitor *visitor = visitors->places; visitor < visitors->places + VISITORS_MAX;
	     visitor++) {
		if (!visitor->stream)
			return visitor;
		if (visitor->arrived_ms < oldest->arrived_ms)
			oldest = visitor;
	}
	see_out(visitors, oldest);
	return oldest;
}

static struct bufferevent *on_arrival(struct event_base *loop, void *visitors)
{
	struct bufferevent *stream = must(bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setwatermark(stream, EV_READ, 0, UNREAD_BYTES_MAX);
	bufferevent_incref(stream);
	*make_place(visitors) = (struct visitor){stream, monotonic_ms()};
	return stream;
}

struct visitors *visitors_limit(struct evhttp *server, struct event_base *loop)
{
	struct visitors *visitors = allocate_zeroed(sizeof *visitors);
	evhttp_set_max_headers_size(server, HEADERS_BYTES_MAX);
	evhttp_set_max_body_size(server, BODY_BYTES_MAX);
	evhttp_set_bevcb(server, on_arrival, visitors);
	timer_repeat(loop, SWEEP_MS, on_sweep_due, visitors);
	return visitors;
}

uint64_t visitors_cut_off(const struct visitors *visitors)
{
	return visitors->cut_off;
}
