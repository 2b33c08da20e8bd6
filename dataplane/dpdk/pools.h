/* The port's mbufs. All are made at the start, and each worker has a cache in each pool. */
#pragma once

#include <rte_mempool.h>

#include "common/config.h"
#include "protocol/ipc.h"

enum { HANDOFF_RING_SLOTS = 1024 };

struct pools {
	struct rte_mempool *of[POOL_COUNT]; /* only POOL_PACKETS if the port can't chain */
};

/* Descriptors of each queue. */
struct ring_sizes {
	uint16_t rx, tx;
};

static inline struct ring_sizes ring_sizes_wanted(const struct config *config)
{
	return (struct ring_sizes){(uint16_t)config->dataplane.rx_descriptors,
				   (uint16_t)config->dataplane.tx_descriptors};
}

/* What the pools take of the memory that DPDK sets aside when it has no hugepages. */
size_t pools_eal_mb(const struct config *config);

/* `pools` starts zeroed, and needs pools_free() even if this fails. */
bool pools_create(struct pools *pools, const struct config *config, struct ring_sizes rings,
		  bool chains, int numa_node, struct error *error);
void pools_free(struct pools *pools);

void pools_measure(const struct pools *pools, struct pool_use use[POOL_COUNT]);

/* Exact only while no core runs. */
struct pool_use pools_total(const struct pools *pools);
