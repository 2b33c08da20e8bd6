/* The document at /status. */
#pragma once

#include "control/fleet/standbys.h"
#include "control/fleet/write_queue.h"
#include "control/replay/replays.h"

/* What the pages report on. */
struct status_sources {
	const struct config *config;
	const struct mirror *mirror;
	const struct lease *lease;
	const struct standbys *standbys;
	const struct write_queue *write_queue;
	struct searches *searches;
	const struct replays *replays;
	const struct connection_limit *connection_limit; /* the server's own */
};

json_t *status_json(const struct status_sources *sources);
