/* Flow rules that put each core's UDP port on that core's queue, for one IP family. */
#pragma once

#include <rte_flow.h>

#include "dataplane/net/netif.h"

struct flow_rules {
	struct rte_flow *of_queue[CORES_MAX];
	char refusal[40]; /* in the driver's words */
};

/* Makes a rule for each queue, or none. Only queue 0 may be left without, as bnxt refuses it. */
bool flow_rules_create(struct flow_rules *rules, uint16_t port_id, const struct netif *netif,
		       enum ip_family family);

void flow_rules_destroy(struct flow_rules *rules, uint16_t port_id);
