/* A warmed-up shard against the real clock, with the relay and its load on a processor each. */
#pragma once

#include "tests/bench/shard.h"

/*
 * Prints its findings as members of a JSON object, and says whether the players were held: no tick
 * ran a period late, and the generator never fell a period behind.
 */
bool play_in_real_time(struct shard *shard, const struct rig *rig, uint32_t ticks);
