/*
 * Bounds on HTTP connections: their number, their age and what they may send. libevent 2.1 limits
 * only silence, so by itself it would keep any number of clients that send a byte now and then.
 */
#pragma once

#include <event2/http.h>

struct connection_limit *connection_limit_new(struct evhttp *server, struct event_base *loop);

/* Connections that were closed for their age, or to make way. */
uint64_t connection_limit_cut_off(const struct connection_limit *limit);
