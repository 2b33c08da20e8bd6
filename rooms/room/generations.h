/* A seat's generation counts its holders, and each run numbers those it seats from its own base. */
#pragma once

#include "rooms/room/engine_state.h"

enum { GENERATIONS_PER_EPOCH = 1 << 16 };

/* Whether its holder was given it by a run before that of `epoch`. */
static inline bool seat_predates(const struct room *room, const struct seat *seat, uint32_t epoch)
{
	return seat_detail(room, seat)->generation <= (epoch - 1) * GENERATIONS_PER_EPOCH;
}
