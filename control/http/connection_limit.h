/*
 * Bounds on HTTP connections: their number, their age and what they may send. libevent 2.1 limits
 * only silence, so by itself it would keep any number of clients that send a byte now and then.
 */
#pragma once

#include <event2/http.h>

struct visitors *visitors_limit(struct evhttp *server, struct event_base *loop);

/* Connections that were closed for their age, or to make way. */
uint64_t visitors_cut_off(const struct visitors *visitors);
