/* Which of the values that a room's actors report is the true one. */
#pragma once

#include "rooms/room/room.h"

/*
 * The voters who share an authority's value or, if none voted, the most common one. False on a tie
 * or with no voters. `values` has `value_size` bytes for each seat.
 */
bool vote_tally(const struct room *room, const struct actor_set *voters, const void *values,
		size_t value_size, struct actor_set *winners);

/* Whether every live actor is among `voters`, or else desynced and skipped. */
bool vote_is_complete(const struct room *room, const struct actor_set *voters, bool skip_desynced);
