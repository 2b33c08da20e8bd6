/* Tells control who holds up a room with wait_ms. inputs.c decides who is waited for. */
#pragma once

#include <stdint.h>

struct room;

struct hold {
	uint64_t began_us;
	uint64_t next_event_us; /* not before */
	uint32_t frame;         /* the last that was held. Frame 0 never is. */
	uint32_t published_frame;
};

/* At each tick that seals nothing because its frame is held. */
void hold_note_tick(struct room *room);

/* How long the frame has been held, if the room is holding it. */
uint32_t hold_elapsed_ms(const struct room *room);
