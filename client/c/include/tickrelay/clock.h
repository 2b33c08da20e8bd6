/* The frame clock, for a game that paces its own simulation. A session does that for you. */
#ifndef TICKRELAY_CLOCK_H
#define TICKRELAY_CLOCK_H

#include "client.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tickrelay_clock {
	size_t size;
	/* False while the room is not started, paused or holding a frame, or the relay is silent.
	 */
	bool running;
	/*
	 * While it runs, these two rise smoothly, at within 5% of the tick rate. They jump only
	 * after a disturbance of over 100 ms.
	 */
	double frame;       /* the relay seals frame n as this passes n */
	double input_frame; /* the input for frame n is due at the first reading that is n or more
			     */
} tickrelay_clock;

/* Read it at a steady pace, as once a drawn frame: `input_frame` allows for the gaps between. */
TICKRELAY_API void tickrelay_read_clock(tickrelay_client *client, uint64_t now_us,
					tickrelay_clock *clock);

/* From 0.9 to 1.1: how fast a game at `game_frame` should run to keep to `input_frame`. */
TICKRELAY_API double tickrelay_clock_speed(const tickrelay_clock *clock, double game_frame);

#ifdef __cplusplus
}
#endif

#endif
