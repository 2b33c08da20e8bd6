/* Inputs that compress as a game's do: neither all alike nor all random. */
#pragma once

#include <stdint.h>

struct game_input {
	uint32_t frame;
	int16_t stick_x, stick_y; /* held for half a second */
	uint16_t yaw, pitch;      /* turn steadily for two seconds, with a hand's tremor */
	uint16_t buttons;         /* few are down, and each for a quarter of a second */
	uint16_t target;          /* changes every four seconds */
};

_Static_assert(sizeof(struct game_input) == 16, "the deployed workload's input");

struct game_input game_input_of(uint32_t player, uint32_t frame);
