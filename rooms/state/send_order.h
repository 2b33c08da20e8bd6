/* The order in which seats are served: along the grid, so that neighbours share cached entities. */
#pragma once

#include "rooms/state/internal.h"

/* Not in the middle of a tick, or some seats would be served twice and others not at all. */
void send_order_plan(struct room *room);
