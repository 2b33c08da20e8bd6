/* A room coming to this node. source.h has the other side of a handover. */
#pragma once

#include "control/fleet/directory.h"
#include "control/fleet/events.h"
#include "control/migration/peer_rpc.h"

struct migration_target {
	struct mirror *mirror;
	const struct lease *lease;
	struct peers *peers;
	struct directory *directory;
	const struct peer_rpc *rpc;
	struct events *events;

	config_name logged_from; /* of the last takeover in the log */
	uint64_t quiet_until_ms;
};

void target_take_handover(struct migration_target *target, const struct peer_message *message);

/* Once Redis has the new run's record: tells the former owner and the matchmakers. */
void target_announce(struct migration_target *target, const struct local_room *room,
		     const struct directory_answer *answer);
