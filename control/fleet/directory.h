/*
 * The fleet's records of which node runs which room. The dataplanes are
 * the truth, so each node fixes its part; but a record of a later epoch outranks any earlier run.
 */
#pragma once

#include "control/fleet/record.h"
#include "control/fleet/standbys.h"
#include "control/fleet/write_queue.h"

#define REGISTRATION_RESULTS(X) \
	X(REGISTRATION_DONE, "registered") \
	X(REGISTRATION_MIGRATED, "migrated")     /* done, in place of another run */ \
	X(REGISTRATION_NAME_TAKEN, "name_taken") /* done, but another room has the name */ \
	X(REGISTRATION_SUPERSEDED, "superseded") /* another run has the room */

/* The last: Redis is away. */
enum registration_result { REGISTRATION_RESULTS(AS_ENUMERATOR) REGISTRATION_UNKNOWN };

struct directory_answer {
	enum registration_result result;
	struct room_record record; /* the run that Redis has, or zeros */
	bool is_handover;          /* the registration was to commit one */
	const char *journal;       /* the roster's, if this run may lack it; or NULL */
};

struct directory_listener {
	void *context;
	void (*answered)(void *context, struct local_room *room,
			 const struct directory_answer *answer);
};

struct directory {
	struct mirror *mirror;
	struct redis_session *redis;
	const struct lease *lease;
	const struct write_queue *writes;
	struct standbys *standbys;
	struct directory_listener listener;

	LIST_HEAD(, local_room) stale; /* rooms whose records may be wrong */
	LIST_HEAD(, local_room) nameless;
	uint64_t nameless_retry_ms;
	unsigned in_flight;   /* registrations */
	bool sweep_wanted;    /* for records of rooms that are not here, once all else is written */
	bool redis_was_empty; /* until all is registered again */
	bool listing;         /* and some rooms are still to be sent */
	uint64_t edits;       /* the heartbeat's, when it was last acted on */
};

/* `room` is NULL if it has gone meanwhile. */
typedef void directory_registered(void *context, struct local_room *room,
				  enum registration_result result);

/*
 * Records a room as it is now. It gets a standby if it has none. `registered` may be NULL, and
 * may run inside this call. An orphan is forgotten once Redis knows of it.
 */
void directory_register(struct directory *directory, struct local_room *room,
			directory_registered *registered, void *context);

/* The room's record is out of date. Such rooms are registered a window at a time, once sent. */
void directory_mark_stale(struct directory *directory, struct local_room *room);
void directory_send_stale(struct directory *directory);

/* Replaces an earlier run's record: by a handover's deadline, or with 0 after a takeover. */
void directory_commit(struct directory *directory, struct local_room *room, uint64_t deadline_ms);

/* Takes `event`, a `closed` that Redis publishes in place of `relay_lost` if this node dies. */
void directory_hold_ending(struct directory *directory, struct local_room *room, json_t *event);

/* The script with this serial number voids any held ending, since a player is expected again. */
void directory_note_ticket(struct local_room *room, uint64_t serial);

/* Gives up a record of this node's whose room its dataplane does not have. */
void directory_unregister(struct directory *directory, const char *instance);

/* Takes back the reservation of a name for this node, if there is one. */
void directory_cancel_reservation(struct directory *directory, const char *name);

/* Once the dataplane has told its rooms: registers them all, and unregisters the rest. */
void directory_rebuild(struct directory *directory);

/* After each heartbeat: registers the rooms whose records were lost. */
void directory_review(struct directory *directory, const struct heartbeat *heartbeat);

/* Before the room is freed. */
void directory_forget(struct local_room *room);
