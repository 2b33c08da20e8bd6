/* Pings other nodes' dataplanes from the kernel's sockets, for takeover_policy.h's rule. */
#pragma once

#include "control/base/clock.h"
#include "control/fleet/location.h"

/* Probing goes on this long after the last question about a core. */
enum { PROBING_MS = 1500 };

struct probes *probes_new(struct event_base *loop);

/*
 * Whether a core may be replaced, given what Redis said of its lease
 * to a question asked at `asked_ms`. The first call starts the probing, and so gives false.
 */
bool probes_find_dead(struct probes *probes, const struct location *core, bool lease_held,
		      uint64_t asked_ms);
