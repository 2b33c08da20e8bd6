/*
 * What the relay says unasked, and when. The main thread keeps the schedule and the log, and leaves
 * the sending to a core, since only cores may use a queue.
 */
#pragma once

#include "dataplane/net/responder.h"
#include "protocol/ipc.h"

/* In the order of sending: a switch must know the group before neighbours ask there. */
enum errand {
	ERRAND_JOIN_GROUP,
	ERRAND_REPORT_V1,
	ERRAND_REPORT_V2,
	ERRAND_ANNOUNCE,
	ERRAND_ANNOUNCE6,
	ERRAND_ASK_GATEWAY,
	ERRAND_ASK_GATEWAY6,
	ERRAND_COUNT,
};

enum {
	/* An announcement just after link-up is often lost, while the switch's port is learning. */
	ANNOUNCEMENTS = 3,
	ANNOUNCEMENT_INTERVAL_US = 2 * US_PER_S,
	GATEWAY_REFRESH_US = 15 * US_PER_S,
	GATEWAY_RETRY_US = US_PER_S,
	GATEWAY_QUESTIONS_MAX = 5,
};

struct gateway_schedule {
	uint64_t ask_at_us;
	uint64_t logged_mac;
	unsigned unanswered;
};

/* Starts zeroed. */
struct schedule {
	bool link_up;
	unsigned link_losses, announcements_left;
	uint64_t announce_at_us;
	bool querier_is_v1;
	struct gateway_schedule gateways[FAMILY_COUNT];
	uint64_t warn_of_rival_at_us[FAMILY_COUNT];
};

/* Returns a bit for each errand that is due. Reads `stats` for the time and link, and adds to it.
 */
unsigned errands_due(struct schedule *schedule, const struct station *station,
		     struct ipc_stats *stats);

void errand_write(enum errand errand, const struct station *station, struct link_frame *frame);
