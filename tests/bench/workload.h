/* What the benchmark's players do. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct workload {
	uint32_t rooms, seats, tick_hz, input_bytes;
	uint32_t loss_percent;  /* each way, on a lossy link */
	uint32_t lossy_percent; /* of the links */
	bool encrypt, standby, replay;
	bool hashes; /* each player reports a state hash for each frame */
	/* 0 in lockstep. Otherwise rooms are state rooms, with this many avatars to a cell. */
	uint32_t per_cell;
};

static inline bool workload_is_state(const struct workload *workload)
{
	return workload->per_cell > 0;
}

/* Turns on all that a fleet's rooms have by default, and makes one link in five bad. */
static inline void workload_deploy(struct workload *workload)
{
	workload->encrypt = workload->standby = true;
	workload->hashes = workload->replay = !workload_is_state(workload);
	workload->loss_percent = workload->loss_percent ?: 5;
	workload->lossy_percent = workload->lossy_percent ?: 20;
}
