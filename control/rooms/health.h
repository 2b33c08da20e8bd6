/* Whether the dataplane can carry matches, and how full it is. */
#pragma once

#include "control/rooms/mirror.h"

struct health {
	bool healthy;      /* it can carry matches, even if Redis is away */
	const char *state; /* "ready" only if rooms can be created, too */
	char problem[256]; /* empty when ready */
};

struct health health_state(bool healthy, const char *state, const char *problem);

/* Leaves out the node's standing in the fleet, so a healthy one is "ready". */
struct health health_of_dataplane(const struct mirror *mirror);

/* From 0 to 1: the most used of rooms, seats, history and the cores' time. */
double load_of(const struct mirror *mirror);
