/* Random schemas, and players who make random edits, honest or not. */
#pragma once

#include "tests/sim/state/game.h"

/* The first property of every random schema: a u32 that its owner writes. */
enum { COUNTER_PROPERTY = 0 };

/* Its walls last until the next call. */
struct schema random_schema(struct world *world);

/* A game's `play`. Odd seats cheat. */
void random_play(struct player *player);
