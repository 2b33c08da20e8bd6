/* The page at /metrics. Nothing in it is per room or per player, so its size is bounded. */
#pragma once

#include <event2/buffer.h>

#include "control/http/status.h"

void metrics_write(struct evbuffer *page, const struct status_sources *sources);
