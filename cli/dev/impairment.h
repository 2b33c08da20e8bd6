/* A UDP proxy in front of a relay, which delays and drops datagrams both ways. */
#pragma once

#include <event2/event.h>

#include "common/error.h"
#include "protocol/address.h"

struct impairment {
	uint32_t lag_ms;       /* added to the round trip */
	uint32_t jitter_ms;    /* up to so much more, each way */
	uint32_t loss_percent; /* each way */
};

static inline bool impairs(const struct impairment *impairment)
{
	return impairment->lag_ms || impairment->jitter_ms || impairment->loss_percent;
}

/* It runs until the process ends. */
bool impairment_start(struct event_base *loop, const struct impairment *impairment,
		      struct address public, struct address relay, struct error *error);
