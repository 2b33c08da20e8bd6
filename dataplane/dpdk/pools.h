/* The port's mbufs. All are made at the start, and each core has a cache of its own in each pool.
 */
#pragma once

#include <rte_mempool.h>

#include "common/config.h"

enum { HANDOFF_RING_SLOTS = 1024 };

enum pool_kind {
	POOL_PACKETS, /* received frames, private headers and copies */
	POOL_SLICES,  /* no data of their own: attached to a chunk, and shared by seats */
	POOL_CHUNKS,  /* the newest pages of the rooms' logs */
	POOL_COUNT,
};

struct pools {
	struct rte_mempool *of[POOL_COUNT]; /* only POOL_PACKETS if the port can't chain */
};

/* What the pools take of the memory that DPDK sets aside when it has no hugepages. */
size_t pools_eal_mb(const struct config *config);

/* `pools` starts zeroed, and needs pools_free() even if this fails. */
bool pools_create(struct pools *pools, const struct config *config, bool chains, int numa_node,
		  struct error *error);
void pools_free(struct pools *pools);

/* Exact only while no core runs. */
unsigned pools_in_use(const struct pools *pools);
unsigned pools_size(const struct pools *pools);
