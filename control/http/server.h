/* The read-only HTTP server: which page answers which request, and who may ask. */
#pragma once

#include "control/node.h"

/* What http_new() would refuse in the settings, without listening. */
bool http_check_settings(const struct config *config, struct error *error);

struct http *http_new(struct node *node, struct error *error);

/* At each new sample of the counters, which /status and /metrics wait for so as to be current. */
void http_answer_waiting(struct http *http);
