/* Whether this node can carry matches, and how full it is. */
#pragma once

#include "control/node.h"

struct health {
	bool healthy;      /* matches run; Redis plays no part in this */
	const char *state; /* "ready" only if rooms can be created, too */
	char problem[256]; /* empty when ready */
};

struct health health_of(const struct node *node);

/* From 0 to 1: the most used of rooms, seats, history and the cores' time. */
double load_of(const struct node *node);
