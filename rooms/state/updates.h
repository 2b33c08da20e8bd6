/* Choosing a seat's updates within its budget, and sending them. */
#pragma once

#include "rooms/state/interest.h"

/* After view_scan(). Sends at least one datagram, and prefetches the sightings of `next`. */
void updates_send(struct room *room, const struct watcher *watcher, const struct view *next);
