/* The bots of one state room, and the check that all their views have converged. */
#pragma once

#include "cli/bots/agent.h"

struct party {
	struct world world;
	struct walker *walkers; /* by seat */
	unsigned appeared, resting;
	uint64_t rested_us, next_check_us;
	enum { PARTY_GOES_ON, PARTY_CONVERGED, PARTY_MISMATCHED, PARTY_ABANDONED } outcome;
	/* Space for the view that is being judged. */
	uint32_t *ids;
	struct thing *seen;
};

/* As in struct script. */
void *party_open(unsigned bot_count);
void party_close(void *room, struct bots_verdict *verdict);

/* Call it at any tick. Once all are at rest, it settles `outcome` within SETTLE_PATIENCE_S. */
void party_judge(struct party *party, struct bots_verdict *verdict);
