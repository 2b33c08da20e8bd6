/*
 * A room leaving this node: handed over in a drain, or found to have been taken over.
 *
 * A handover is: choose a node, FREEZE, post the HANDOVER, and wait. The next node ADOPTs, commits
 * in Redis and says so; only then is the room told MOVED, and its history sent after it. Redis
 * refuses a commit after a deadline that comes well before the room may thaw, so no room runs
 * twice.
 */
#pragma once

#include "control/api/job.h"
#include "control/migration/peer_rpc.h"

enum migration_outcome {
	MIGRATION_DONE,
	MIGRATION_PUT_OFF, /* worth another try soon */
	MIGRATION_NOWHERE, /* no node has space for it */
	MIGRATION_REFUSED, /* those that have did not take it, or it is too large to send */
};

typedef void migration_ended(struct node *node, struct local_room *room,
			     enum migration_outcome outcome);

/* Tries each node that fits. `ended` is called once, unless the room is freed first. */
void migration_begin(struct node *node, struct local_room *room, migration_ended *ended);

/* Whether the room is between migration_begin() and its `ended`. */
bool migration_is_under_way(const struct local_room *room);

/* Stops the room, since `record` shows that Redis will not have this run. */
void migration_yield(struct node *node, struct local_room *room, const json_t *record);

/* For a room that the dataplane has stopped by itself, on a player's proof of a later epoch. */
void migration_note_stopped(struct node *node, struct local_room *room);

/* True if the job's room is frozen. The job is then routed again once the move is decided. */
bool migration_holds(struct api_job *job);

void migration_free(struct local_room *room);

peer_handler source_take_refusal, source_take_notice;
