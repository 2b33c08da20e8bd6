/*
 * Live nodes take turns to clean up after one whose lease has lapsed. Its requests are taken over
 * at once. Its rooms are given up only if nobody has adopted them in time and its dataplane is
 * silent.
 */
#pragma once

#include "control/fleet/probes.h"
#include "control/fleet/write_queue.h"

struct reaper {
	struct event_base *loop;
	struct redis_session *redis;
	struct probes *probes;
	struct write_queue *writes;

	bool is_expiring;
};

void reap_node(struct reaper *reaper, const char *name);

/* Gives up the rooms whose deadlines have passed, a page at a time. */
void reap_overdue_rooms(struct reaper *reaper);
