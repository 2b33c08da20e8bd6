/* What the benchmark's players do. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct workload {
	uint32_t rooms, seats, tick_hz, input_bytes;
	uint32_t loss_percent; /* each way */
	bool encrypt;
	bool hashes; /* each player reports a state hash for each frame */
	/* 0 in lockstep. Otherwise rooms are state rooms, with this many avatars to a cell. */
	uint32_t per_cell;
};

#define REFERENCE_WORKLOAD .rooms = 10000, .seats = 10, .tick_hz = 15, .input_bytes = 16

static inline bool workload_is_state(const struct workload *workload)
{
	return workload->per_cell > 0;
}
