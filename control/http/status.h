/* The document at /status. */
#pragma once

#include "control/fleet/event_queue.h"
#include "control/replay/replays.h"

/* What the pages report on. */
struct status_sources {
	const struct config *config;
	const struct mirror *mirror;
	const struct redis_session *redis;
	const struct lease *lease;
	const struct event_queue *event_queue;
	const struct replays *replays;
	const struct connection_limit *connection_limit; /* the server's own */
};

json_t *status_json(const struct status_sources *sources);
