/*
 * What players carry from a dead node to its standby: each room's checkpoint and the tail of its
 * log. Here it goes through a file, which is a HANDOVER message for each room.
 */
#pragma once

#include "common/error.h"
#include "rooms/room/room.h"

/* The rooms that a standby is asked for, sorted by instance. */
struct evidence_list {
	struct saved_room *rooms;
	size_t count, undecided;
	size_t next; /* in this round of requests */
	uint64_t next_round_us;
};

/* It freezes every room, so it is for a node that is about to be killed. */
bool evidence_save(struct engine *engine, const char *path, struct error *error);

/* `list` starts zeroed. The file stays mapped for good. */
bool evidence_load(struct evidence_list *list, const char *path, struct error *error);

/* Sends control the next few TAKEOVER_REQUESTs, and says whether any were due. */
bool evidence_request_takeovers(struct evidence_list *list, struct engine *engine,
				uint64_t real_us);

/* Returns the room if the decision was to adopt it, and it has now been restored. */
struct room *evidence_take_decision(struct evidence_list *list, struct engine *engine,
				    const struct ipc_takeover_decision *decision);
