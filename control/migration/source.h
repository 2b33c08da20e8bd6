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

enum departure_outcome {
	DEPARTURE_DONE,
	DEPARTURE_PUT_OFF, /* worth another try soon */
	DEPARTURE_NOWHERE, /* no node has space for it */
	DEPARTURE_REFUSED, /* those that have did not take it, or it is too large to send */
};

typedef void departure_ended(struct node *node, struct room *room, enum departure_outcome outcome);

/* Tries each node that fits. `ended` is called once, unless the room is freed first. */
void departure_begin(struct node *node, struct room *room, departure_ended *ended);

/* Whether the room is between departure_begin() and its `ended`. */
bool departure_is_under_way(const struct room *room);

/* Stops the room, since `record` shows that Redis will not have this run. */
void departure_yield(struct node *node, struct room *room, const json_t *record);

/* For a room that the dataplane has stopped by itself, on a player's proof of a later epoch. */
void departure_note_stopped(struct node *node, struct room *room);

/* True if the job's room is frozen. The job is then routed again once the move is decided. */
bool departure_holds(struct job *job);

void departure_free(struct room *room);

letter_reader departure_take_refusal, departure_take_notice;
