/* When a state room's ticks come: evenly spaced times for them, however unevenly they arrive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it has heard none. */
struct ticks {
	bool any_heard, paused;
	uint32_t heard, given; /* the newest from the relay, and to the game */
	uint32_t period_us;
	uint64_t heard_us;   /* when `heard` should have come */
	uint64_t draw_at_us; /* when to draw its values */
};

/* `afresh` for the first on a connection. */
void ticks_hear(struct ticks *ticks, uint32_t tick, bool afresh, uint32_t period_us,
		uint32_t jitter_us, uint64_t now_us);

/* While the room is paused, the game is given no ticks. */
void ticks_note_pause(struct ticks *ticks, bool paused);

/* When the game's next tick is due, or NEVER. One that has been heard is due at once. */
uint64_t ticks_due_us(const struct ticks *ticks);
