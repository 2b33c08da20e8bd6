/* The read-only HTTP server: which page answers which request, and who may ask. */
#pragma once

#include "control/http/status.h"

struct http *http_new(struct event_base *loop, struct status_sources *sources, struct error *error);

/* At each new sample of the counters, which /status and /metrics wait for so as to be current. */
void http_answer_waiting(void *http);
