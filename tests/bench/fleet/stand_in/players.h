/*
 * Generated players. Each answers whatever it is sent, at once and without a datagram: it
 * acknowledges, and after a frame it gives an input and a state hash. None uploads history.
 */
#pragma once

#include "rooms/room/room.h"

enum { DELIVERIES_MAX = 1 << 16 };

struct players {
	/* If not 0, the time between a room's ticks, so that matches cost little and hardly age. */
	uint64_t slow_tick_us;
	uint64_t log_bytes; /* of all rooms, as the first player of each has received them */

	/* Not yet answered, since the engine must not be changed from inside one of its calls. */
	unsigned delivery_count;
	struct delivery {
		uint32_t connection, frame_bytes;
	} deliveries[DELIVERIES_MAX];
};

/* Connects every player of a room that has just been created or restored. */
void players_join(struct room *room);

/* Whether they have had a frame since they joined, and the room has not ended or left. */
bool players_are_playing(const struct room *room);

/* False if the batch is for someone else. */
bool players_receive(struct players *players, const struct send_batch *batch);

void players_answer(struct players *players, struct engine *engine);
