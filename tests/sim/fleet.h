/*
 * One match on several nodes. Their control processes and Redis are the models in model/, which
 * decide on adoption by the real rule, control/fleet/takeover_policy.c.
 */
#pragma once

#include "tests/sim/model/handover.h"

enum { LOST_AFTER_S_DEFAULT = 10, LOST_AFTER_S_MAX = 600 };

struct fleet {
	struct world *world;
	struct match *match;
	uint64_t step_at_us;
	struct redis redis;
	struct agent agents[WORLD_NODES_MAX];
	uint64_t last_serial; /* of any node's write, so a restarted control's are all later */
	/* Called after each step. */
	void (*observe)(struct fleet *fleet);
	void *observations;

	/* The run that Redis was last told of; its node is the match's owner. */
	uint32_t epoch;
	uint64_t owner_boot;
	struct node *standby;
	unsigned failovers, drains;
	unsigned passed_on; /* failovers in which a full node named another */

	struct handover handover;
};

/* Boots the other nodes and gives the match a standby. `lost_after_s` is at its longest. */
struct fleet *fleet_start(struct match *match, unsigned node_count);

/* Begins to move the room, unless it is being moved already. */
void fleet_drain(struct fleet *fleet, struct node *to);

/* Whether the room is alive on the node that Redis names, and not on its way to another. */
bool fleet_is_steady(const struct fleet *fleet);

/* Whether other nodes can fetch what is on its disk. */
bool fleet_serves_files(const struct fleet *fleet, const struct node *node);

/* Plays the closed room's whole replay into the match's ledger. False if its start is missing. */
bool fleet_read_replay(struct fleet *fleet);

const uint8_t *fleet_instance(const struct fleet *fleet);

/* The room in that node's engine, or NULL. */
struct room *fleet_room_on(const struct fleet *fleet, const struct node *node);

uint64_t fleet_deadline(const struct fleet *fleet);
void fleet_step(struct fleet *fleet);

/* True if the message needs no more handling. */
bool fleet_take_message(struct node *node, enum ipc_type type, struct reader *body);

/* Redis has taken an agent's word: that the room is to be adopted, or that it runs there. */
void fleet_note_assigned(struct fleet *fleet, const struct agent *agent,
			 const struct room_record *replaced);
void fleet_note_registered(struct fleet *fleet, struct agent *agent);
