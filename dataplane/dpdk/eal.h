/* Starts DPDK with the one configured device, and none of the machine's others. */
#pragma once

#include "common/config.h"

/* Keeps the caller's CPU affinity, leaves no file, and sends DPDK's messages to the log. */
bool eal_start(const struct config *config, struct error *error);

bool eal_find_ports(const struct config *config, uint16_t ids[BOND_MEMBERS], struct error *error);
