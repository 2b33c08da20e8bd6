/*
 * Answers the dataplane when players ask it for a room that it does not have. They ask again and
 * again, for all of a dead node's rooms at once, so most answers come from what is already known.
 */
#pragma once

#include "control/fleet/lease.h"
#include "control/fleet/peers.h"

struct takeover_arbiter {
	const struct config *config;
	const struct mirror *mirror;
	struct redis_session *redis;
	const struct lease *lease;
	struct peers *peers;
	struct probes *probes;

	struct instance_index by_room; /* a search tree of the queries */
	LIST_HEAD(, takeover_query) queries;
	STAILQ_HEAD(, takeover_query) queue; /* those that wait for their turn at Redis */
	unsigned in_flight;
	uint64_t described_ms; /* when a forgotten room was last found to be recent */
	LIST_HEAD(, suspect) suspects;
	struct event *judge; /* set while there are suspects */
};

void takeover_start(struct takeover_arbiter *arbiter, struct event_base *loop);

void takeover_decide(struct takeover_arbiter *arbiter, unsigned core,
		     const struct ipc_takeover_request *request);

/* The answer to a TAKEOVER_DESCRIBE. */
void takeover_take_description(struct takeover_arbiter *arbiter, unsigned core,
			       const struct ipc_evidence *evidence);

/* The room is here now, so what was known of it no longer holds. */
void takeover_note_arrival(struct takeover_arbiter *arbiter, const struct local_room *room);
