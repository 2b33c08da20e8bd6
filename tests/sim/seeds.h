/* The command line of a seeded run: FIRST_SEED COUNT [sessions]. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool all_seeds_have_sessions;

/* Of a lockstep match: whether its players run sessions. */
static inline bool seed_has_sessions(uint64_t seed)
{
	return all_seeds_have_sessions || seed % 3 == 0;
}

static inline uint64_t run_seeds(int argc, char **argv, void (*run_seed)(uint64_t seed))
{
	all_seeds_have_sessions = argc == 4 && strcmp(argv[3], "sessions") == 0;
	if (argc != 3 + all_seeds_have_sessions) {
		fprintf(stderr, "Usage: %s FIRST_SEED COUNT [sessions]\n", argv[0]);
		exit(2);
	}
	uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
	for (uint64_t seed = first; seed < first + count; seed++)
		run_seed(seed);
	return count;
}
