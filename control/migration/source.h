/*
 * A room leaving this node: handed over in a drain, or found to have been taken over.
 *
 * A handover is: choose a node, FREEZE, send the HANDOVER, and wait. The next node ADOPTs, commits
 * in Redis and says so; only then is the room told MOVED, and its file offered to the next
 * node. Redis refuses a commit after a deadline that comes well before the room may thaw, so no
 * room runs twice.
 */
#pragma once

#include "control/fleet/directory.h"
#include "control/migration/history_server.h"
#include "control/migration/peer_rpc.h"

struct migration_source {
	struct event_base *loop;
	struct mirror *mirror;
	const struct lease *lease;
	struct peers *peers;
	struct directory *directory;
	const struct peer_rpc *rpc;
	struct replays *replays;
	struct history_server *history_server;

	unsigned under_way, freezing, stopping; /* migrations */
	size_t offered_bytes;                   /* of the handovers that wait for an answer */
	struct error last_refusal;              /* that is in the log */
	uint64_t quiet_until_ms;
};

enum migration_outcome {
	MIGRATION_DONE,
	MIGRATION_PUT_OFF, /* worth another try soon */
	MIGRATION_NOWHERE, /* no node has space for it */
	MIGRATION_REFUSED, /* those that have did not take it, or it is too large to send */
};

typedef void migration_ended(void *context, struct local_room *room,
			     enum migration_outcome outcome);

/* Whether so few migrations are under way that another would not hold them up. */
bool migration_may_begin(const struct migration_source *source);

/* Tries each node that fits. `ended` is called once, unless the room is freed first. */
void migration_begin(struct migration_source *source, struct local_room *room,
		     migration_ended *ended, void *context);

/* Whether the room is between migration_begin() and its `ended`. */
bool migration_is_under_way(const struct local_room *room);

/* Stops the room, since `record` shows that Redis will not have this run. */
void migration_yield(struct migration_source *source, struct local_room *room,
		     const struct room_record *record);

/* For a room that the dataplane has stopped by itself, on a player's proof of a later epoch. */
void migration_note_stopped(struct migration_source *source, struct local_room *room);

/* True if the room is frozen. `resume_job` is then called once the migration is decided. */
bool migration_holds(struct local_room *room, void (*resume_job)(void *job), void *job);

void migration_free(struct local_room *room);

void source_take_refusal(struct migration_source *source, const struct peer_message *message);
void source_take_notice(struct migration_source *source, const struct peer_message *message);
