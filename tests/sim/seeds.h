/* The command line of a seeded run: FIRST_SEED COUNT. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline uint64_t run_seeds(int argc, char **argv, void (*run_seed)(uint64_t seed))
{
	if (argc != 3) {
		fprintf(stderr, "Usage: %s FIRST_SEED COUNT\n", argv[0]);
		exit(2);
	}
	uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
	for (uint64_t seed = first; seed < first + count; seed++)
		run_seed(seed);
	return count;
}
