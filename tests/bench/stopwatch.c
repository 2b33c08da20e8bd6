#include "tests/bench/stopwatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "protocol/numbers.h"

/* The thread's own clock costs a system call, so only a lap that may hide a time slice reads it. */
enum { SUSPECT_LAP_NS = 200000 };

static uint64_t read_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t stopwatch_lap(struct stopwatch *watch)
{
	uint64_t now_ns = read_ns(CLOCK_MONOTONIC), lap_ns = now_ns - watch->lap_began_ns;
	if (lap_ns > SUSPECT_LAP_NS) {
		uint64_t thread_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
		/* Reading that clock is itself a likely moment to lose the processor. */
		now_ns = read_ns(CLOCK_MONOTONIC);
		lap_ns = now_ns - watch->lap_began_ns;
		uint64_t away_ns = max(now_ns - thread_ns, watch->away_ns);
		lap_ns -= min(away_ns - watch->away_ns, lap_ns);
		watch->away_ns = away_ns;
	}
	watch->lap_began_ns = now_ns;
	return lap_ns;
}

static int by_size(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

void print_costs(const char *name, double *costs, size_t count)
{
	double sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += costs[i];
	qsort(costs, count, sizeof *costs, by_size);
	printf("\"%s\": {\"mean\": %.1f, \"median\": %.1f, \"best\": %.1f}", name,
	       sum / (double)count, costs[count / 2], costs[0]);
}
