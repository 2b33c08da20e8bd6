/* /fleet and /find, which look beyond this node. */
#pragma once

#include <event2/http.h>

#include "control/http/status.h"

void serve_fleet(const struct status_sources *sources, struct evhttp_request *request);
void serve_find(const struct status_sources *sources, struct evhttp_request *request);
