/* The bots of one state room, and the check that all their views have converged. */
#pragma once

#include "cli/bots/agent.h"

struct bot_group {
	struct world world;
	struct agent *agents; /* by seat */
	unsigned spawned, resting;
	uint64_t rested_us, next_check_us;
	enum { GROUP_PLAYING, GROUP_CONVERGED, GROUP_MISMATCHED, GROUP_ABANDONED } outcome;
	/* Space for the view that is being checked. */
	uint32_t *ids;
	struct bot_entity *seen;
};

/* As in struct bot_script. */
void *group_open(unsigned bot_count);
void group_close(void *room, struct bots_results *results);

/* Call it at any tick. Once all are at rest, it settles `outcome` within SETTLE_TIMEOUT_S. */
void group_check(struct bot_group *group, struct bots_results *results);
