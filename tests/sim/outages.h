/* The random faults that stand in a takeover's way: full nodes, and a Redis that fails. */
#pragma once

#include "tests/sim/fleet.h"

struct outage_counts {
	uint64_t short_outages, long_outages; /* of Redis, beside `lost_after_s` */
	uint64_t rollbacks, flushes, long_partitions;
};

struct outages {
	struct fleet *fleet;
	struct outage_counts *counts;
	struct redis_data snapshot; /* what a rollback goes back to */
};

struct outages outages_start(struct fleet *fleet, struct outage_counts *counts);

/* Before each fault of any kind: may take a snapshot, and gives some full nodes space again. */
void outages_step(struct outages *outages);

/* One such fault, often with a crash of the room's owner. Time may pass. */
void outages_inject(struct outages *outages);

/* Redis restarts from the snapshot, or a replica that was behind takes its place. */
void outages_roll_back(struct outages *outages);
