/* The simulated clock of node.c, which is the whole program's. */
#pragma once

#include <stdbool.h>

/* While set, each reading of the clock takes a microsecond. */
extern bool node_clock_creeps;
