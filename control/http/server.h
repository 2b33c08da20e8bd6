/* The read-only HTTP API: /status, /healthz, /rooms and /rooms/ID. */
#pragma once

#include "control/node.h"

struct http *http_new(struct node *node, struct error *error);

/* At each new sample of the counters, which /status waits for so as to be current. */
void http_answer_waiting(struct http *http);
