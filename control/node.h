/* All of control's state. Only the disk's worker runs outside the one event loop. */
#pragma once

#include "common/config.h"
#include "control/fleet/keyspace.h"
#include "control/rooms.h"
#include "control/stats.h"
#include "protocol/keys.h"

struct node {
	struct config config;
	struct fleet_keys keys;
	struct keyspace keyspace;
	struct event_base *loop;

	/* What the dataplane has said. */
	struct dataplane *dataplane;
	struct hello_message hello;
	struct stats stats;
	struct rooms rooms;
	unsigned cores_syncing;
	bool rooms_known; /* `rooms` is the dataplane's whole list, or it has stopped */

	struct redis *redis;
	struct lease *lease;
	struct intake *intake;
	struct outbox *outbox;
	struct replays *replays;
	struct http *http;
};
