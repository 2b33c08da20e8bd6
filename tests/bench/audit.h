/* A figure counts only if all the work was done, and the load clients behaved like real ones. */
#pragma once

#include "tests/bench/shard.h"

/*
 * Ends the program unless that is so for the `ticks` since the warm-up. In real time likeness is
 * not judged, since a real client answers the machine's jitter by sending earlier.
 */
void audit(const struct shard *shard, uint32_t ticks, bool real_time);

/* Prints what crossed the wire in a player-tick, as members of a JSON object. */
void print_traffic(const struct shard *shard, uint32_t ticks);
