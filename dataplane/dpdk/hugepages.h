/*
 * Where hugepages must be. Drivers take them from their port's NUMA node, and DPDK itself from that
 * of its main lcore. Neither looks elsewhere, and DPDK 22.11 panics if it finds none.
 */
#pragma once

#include "common/config.h"

/* That each port's node has some free. */
bool hugepages_check(const struct config *config, struct error *error);

/* A CPU for DPDK's main lcore, on the first port's node. */
int hugepages_main_cpu(const struct config *config);
