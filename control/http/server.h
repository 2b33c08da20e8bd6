/* The read-only HTTP API: /status, /healthz, /rooms and /rooms/ID. */
#pragma once

#include "control/node.h"

struct http *http_new(struct node *node, struct error *error);

/* At each new sample of the counters, which /status waits for so as to be current. */
void http_answer_waiting(struct http *http);

/* An address without its port, as libevent takes it. Returns `host`. */
const char *http_host(const struct address *address, char host[ADDRESS_TEXT_BYTES]);
