/* Players at a core that lacks their room: sends them on, has them wait, or takes the room over. */
#pragma once

#include "control/fleet/lease.h"

struct takeover_arbiter {
	const struct label_list *labels; /* this node's */
	const struct mirror *mirror;
	struct redis_session *redis;
	const struct lease *lease;
	struct probes *probes;
};

void takeover_decide(const struct takeover_arbiter *arbiter, unsigned core,
		     const struct ipc_takeover_request *request);
