/* One of this node's rooms. Each part is written only by the module that is named above it. */
#pragma once

#include <sys/queue.h>

#include "protocol/ipc.h"

enum presence {
	PRESENCE_LIVE,
	PRESENCE_ENDING,   /* its closing event is on the way */
	PRESENCE_ORPHANED, /* its dataplane is gone; it stays until Redis knows */
};

enum registration_state {
	UNREGISTERED,
	UNREGISTERED_ENTITLED, /* but this run may replace an earlier one's record */
	REGISTERED,
	REGISTERED_NAMELESS, /* requests find another node's room under its name */
};

enum standby_state { STANDBY_WANTED, STANDBY_READY };

struct local_room {
	/* rooms/ */
	struct room_identity identity;
	unsigned core;
	uint32_t tick_hz, ticket_ttl_s, seats;
	uint32_t history_kb; /* of history memory: its log and its entities */
	uint32_t epoch;
	uint32_t weight; /* what it adds to its core's load; 0 once it is closing */
	enum room_mode mode;
	enum room_state state;
	enum presence presence;
	unsigned reported_in; /* the mirror's `connection` when it was last reported */
	LIST_ENTRY(local_room) link;

	/* replay/ */
	struct {
		struct recorder *recorder; /* NULL without a replay */
		struct json_t *summary;    /* of an orphan's */
		unsigned desyncs_stored;
	} replay;

	/* fleet/directory.c */
	struct {
		enum registration_state state;
		uint64_t handover_deadline_ms; /* until a handover is committed; by Redis's clock */
		uint64_t review_ms;
		uint64_t serial;              /* of the script that last registered it */
		LIST_ENTRY(local_room) stale; /* while it is in the directory's list */
		enum standby_state standby_state;
		char standby_name[NAME_BYTES_MAX + 1]; /* the last one chosen, ready or not */
		struct node_addresses standby;
	} directory;

	/* fleet/events.c */
	struct json_t *closed_event; /* while it waits for the replay */

	/* migration/source.c */
	struct outgoing_migration *migration; /* while it leaves */

	/* migration/drain.c */
	struct {
		unsigned outcome; /* the last migration_outcome */
		uint64_t retry_ms;
	} drain;
};
