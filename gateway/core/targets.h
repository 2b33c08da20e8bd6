/* The game ports of the fleet's nodes: the only addresses that the gateway exchanges UDP with. */
#pragma once

#include <sys/stat.h>

#include "common/config.h"

struct target {
	struct address address;
	bool listed;
	uint64_t last_seen_ms; /* when it last sent a datagram, or left the list */
};

struct targets {
	struct target *sorted;
	size_t count;
	struct stat file; /* the list, as it was when last read */
};

struct target *targets_find(const struct targets *targets, const struct address *address);

/*
 * Follows control's list. A port that leaves it is kept until it falls silent, because a Redis
 * that lost its data knows nothing of a node whose matches go on without their control.
 */
void targets_refresh(struct targets *targets, const struct config *config, uint64_t now_ms);

/* Tells `shared` what a thread has heard, and brings the thread's copy up to date. */
void targets_exchange(struct targets *shared, struct targets *copy);
