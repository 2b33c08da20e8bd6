/* The bots' game. Its state depends on every byte of every frame, and on nothing else. */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/limits.h"

/* Has no padding, so its bytes are its snapshot. */
struct game {
	uint64_t hash;
	uint32_t inputs[ACTORS_MAX]; /* by seat, dropped ones included */
};

void game_begin_frame(struct game *game, uint32_t number);
void game_apply(struct game *game, const tickrelay_entry *entry);

/* A seat's input number `index`. Its first byte is the lowest of `index`. */
void game_make_input(uint8_t *input, size_t size, uint16_t seat, uint32_t index);
