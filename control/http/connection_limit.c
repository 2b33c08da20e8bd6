#include "control/http/connection_limit.h"

#include <event2/bufferevent.h>
#include <stdbool.h>

#include "control/base/clock.h"
#include "control/base/memory.h"

enum { CLIENTS_MAX = 128, CLIENT_MS_MAX = 5000, SWEEP_MS = 500 };
enum { HEADERS_BYTES_MAX = 8192, BODY_BYTES_MAX = 1024, UNREAD_BYTES_MAX = 2 * HEADERS_BYTES_MAX };

struct http_client {
	struct bufferevent *stream; /* with a reference of our own; NULL if the slot is free */
	uint64_t accepted_ms;
};

struct connection_limit {
	struct http_client slots[CLIENTS_MAX];
	uint64_t cut_off;
};

/* libevent does not say when it is done with a stream, but it takes its callbacks off. */
static bool has_left(const struct http_client *client)
{
	bufferevent_event_cb on_event;
	bufferevent_getcb(client->stream, NULL, NULL, &on_event, NULL);
	return !on_event;
}

/* As a timeout, so that libevent cleans up as it does after its own. */
static void disconnect(struct connection_limit *limit, struct http_client *client)
{
	limit->cut_off += !has_left(client);
	bufferevent_trigger_event(client->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
	bufferevent_decref(client->stream);
	*client = (struct http_client){0};
}

static void sweep(void *context)
{
	struct connection_limit *limit = context;
	uint64_t now_ms = monotonic_ms();
	for (struct http_client *client = limit->slots; client < limit->slots + CLIENTS_MAX;
	     client++)
		if (client->stream &&
		    (has_left(client) || now_ms - client->accepted_ms >= CLIENT_MS_MAX))
			disconnect(limit, client);
}

/* The oldest makes way, so that idle connections can't lock a health check out. */
static struct http_client *free_slot(struct connection_limit *limit)
{
	struct http_client *oldest = limit->slots;
	sweep(limit);
	for (struct http_client *client = limit->slots; client < limit->slots + CLIENTS_MAX;
	     client++) {
		if (!client->stream)
			return client;
		if (client->accepted_ms < oldest->accepted_ms)
			oldest = client;
	}
	disconnect(limit, oldest);
	return oldest;
}

static struct bufferevent *on_accept(struct event_base *loop, void *limit)
{
	struct bufferevent *stream = must(bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setwatermark(stream, EV_READ, 0, UNREAD_BYTES_MAX);
	bufferevent_incref(stream);
	*free_slot(limit) = (struct http_client){stream, monotonic_ms()};
	return stream;
}

struct connection_limit *connection_limit_new(struct evhttp *server, struct event_base *loop)
{
	struct connection_limit *limit = allocate_zeroed(sizeof *limit);
	evhttp_set_max_headers_size(server, HEADERS_BYTES_MAX);
	evhttp_set_max_body_size(server, BODY_BYTES_MAX);
	evhttp_set_bevcb(server, on_accept, limit);
	timer_repeat(loop, SWEEP_MS, sweep, limit);
	return limit;
}

uint64_t connection_limit_cut_off(const struct connection_limit *limit)
{
	return limit->cut_off;
}
