/* Choosing a seat's updates within its budget, and sending them. */
#pragma once

#include "rooms/state/interest.h"

/* After interest_scan(). Sends at least one datagram, and prefetches for `next`. */
void updates_send(struct room *room, const struct recipient *recipient,
		  const struct interest_set *next);
