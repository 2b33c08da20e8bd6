/* One thread's CPU time, lap by lap, and the statistics that every benchmark prints of it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct stopwatch {
	uint64_t lap_began_ns;
	uint64_t away_ns; /* by how much the wall's clock was last seen to lead the thread's */
};

/* Nanoseconds since the last call, less those in which another thread had the processor. */
uint64_t stopwatch_lap(struct stopwatch *watch);

/* Prints `"NAME": {"mean": ..., "median": ..., "best": ...}`. Sorts the costs. */
void print_costs(const char *name, double *costs, size_t count);
