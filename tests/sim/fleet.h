/*
 * A model of every node's control process and of Redis, for one match. It follows the real one's
 * steps, and decides on adoption by the real rule, control/fleet/takeover_policy.c.
 */
#pragma once

#include "control/fleet/takeover_policy.h"
#include "tests/sim/world.h"

/* A node's control. */
struct agent {
	uint64_t redis_cut_until_us; /* or its control process is dead, which looks the same */
	uint64_t probe_cut_until_us; /* other nodes cannot reach it */
	uint64_t lease_until_us;
	bool asked;
	uint32_t asked_epoch;
	uint64_t watched_boot; /* of the owner that `policy` is about */
	struct takeover_policy policy;
};

enum drain_step { DRAIN_IDLE, DRAIN_FREEZE, DRAIN_ADOPT, DRAIN_COMMIT, DRAIN_MOVED };

struct fleet {
	struct world *world;
	struct match *match;
	uint64_t step_at_us;
	struct agent agents[WORLD_NODES_MAX];

	/* What Redis says of the room; its owner is the match's. */
	uint32_t epoch;
	uint64_t owner_boot;
	struct node *standby;
	unsigned failovers, drains;

	enum drain_step drain_step;
	struct node *from, *to;
	uint64_t from_boot, to_boot;
	uint32_t drain_epoch;
	size_t handover_size;
	uint8_t handover[IPC_BYTES_MAX];
};

/* Boots the other nodes and gives the match a standby. */
struct fleet *fleet_start(struct match *match, unsigned node_count);

/* Begins to move the room, unless it is being moved already. */
void fleet_drain(struct fleet *fleet, struct node *to);

/* Whether the room is alive on the node that Redis names, and not on its way to another. */
bool fleet_is_steady(const struct fleet *fleet);

/* Whether other nodes can fetch what is on its disk. */
bool fleet_serves_files(const struct fleet *fleet, const struct node *node);

/* Plays the closed room's whole replay into the match's ledger. False if its start is missing. */
bool fleet_read_replay(struct fleet *fleet);

uint64_t fleet_deadline(const struct fleet *fleet);
void fleet_step(struct fleet *fleet);

/* True if the message needs no more handling. */
bool fleet_take_message(struct node *node, enum ipc_type type, struct reader *body);
