/* Two fencers on a line. The first to land five lunges wins. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KEY_LEFT = 1, KEY_RIGHT = 2, KEY_LUNGE = 4 };
enum { CELL = 8, PISTE = 60 * CELL, REACH = 5 * CELL, WINNING_SCORE = 5 };

/* All of one type, so there is no padding, and equal duels are equal bytes. */
struct duel {
	struct fencer {
		int32_t position, lunge_frames_left, score;
	} fencers[2];
};

struct duel duel_new(void);
bool duel_is_valid(const struct duel *duel);
bool duel_is_over(const struct duel *duel);
bool fencer_is_extended(const struct fencer *fencer);

/* One frame. True if somebody was hit. */
bool duel_advance(struct duel *duel, const uint8_t keys[2]);
