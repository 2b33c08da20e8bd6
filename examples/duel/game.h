/* The duel as a session sees it. */
#pragma once

#include <tickrelay.h>

#include "rules.h"

struct game {
	struct duel duel;
	bool is_bot;
	unsigned beeps;
};

tickrelay_game game_calls(struct game *game);
