/*
 * When to send gratuitous ARP, neighbour advertisements, MLD reports and gateway probes. The main
 * thread keeps the schedule and the log, and leaves the sending to a worker, since only workers may
 * use a queue.
 */
#pragma once

#include "dataplane/net/responder.h"
#include "protocol/ipc.h"

enum {
	/* An announcement just after link-up is often lost, while the switch's port is learning. */
	ANNOUNCEMENT_REPEATS = 3,
	ANNOUNCEMENT_INTERVAL_US = 2 * US_PER_S,
	GATEWAY_REFRESH_US = 15 * US_PER_S,
	GATEWAY_RETRY_US = US_PER_S,
	GATEWAY_PROBES_MAX = 5,
};

struct gateway_schedule {
	uint64_t ask_at_us;
	uint64_t logged_mac;
	unsigned unanswered;
};

/* Starts zeroed. */
struct announcement_schedule {
	bool link_up;
	unsigned link_losses, announcements_left;
	uint64_t announce_at_us;
	bool querier_is_v1;
	struct gateway_schedule gateways[FAMILY_COUNT];
	uint64_t conflict_warning_at_us[FAMILY_COUNT];
};

/* Returns a bit for each announcement that is due. Reads `stats` and adds to it. */
unsigned announcements_due(struct announcement_schedule *schedule, const struct netif *netif,
			   struct ipc_stats *stats);
