/* Turns the queue of a socket device into one that delivers to generated players. */
#pragma once

#include "dataplane/base/device.h"
#include "tests/bench/fleet/stand_in/players.h"

/* The socket still answers other nodes' pings. Rooms get chunks, as they do under DPDK. */
void device_attach_players(struct queue *queue, struct players *players);
