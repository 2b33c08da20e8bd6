/* One of this node's rooms. Each part is written only by the module that is named above it. */
#pragma once

#include <sys/queue.h>

#include "common/config_values.h"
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

enum { FORMER_OWNERS_MAX = 8 };

struct former_owner {
	uint32_t epoch;
	config_name node;
};

struct local_room {
	/* rooms/ */
	struct room_identity identity;
	unsigned core;
	uint32_t tick_hz, ticket_ttl_s, seats, free_seats;
	bool drop_in;
	char *metadata;                   /* as JSON; NULL if there is none */
	uint32_t history_kb, reserved_kb; /* of history memory: the most it takes, and the least */
	uint32_t epoch;
	uint32_t weight; /* what it adds to its core's load; 0 once it is closing */
	enum room_mode mode;
	enum room_state state;
	enum presence presence;
	unsigned reported_in; /* the mirror's `connection` when it was last reported */
	LIST_ENTRY(local_room) link;

	/* replay/ */
	struct {
		struct recorder *recorder; /* NULL if it has no file */
		struct json_t *summary;    /* of an orphan's */
		unsigned desyncs_stored;
	} replay;

	/* fleet/directory.c */
	struct {
		enum registration_state state;
		uint64_t handover_deadline_ms; /* until a handover is committed; by Redis's clock */
		uint64_t serial;               /* of the script that last wrote its record */
		LIST_ENTRY(local_room) link;   /* while it is stale or nameless */
		/* The oldest first. Known from the first answer to a registration on. */
		struct former_owner former_owners[FORMER_OWNERS_MAX];
		unsigned former_owner_count;
		char *ending;        /* the `closed` that Redis holds for it, or NULL */
		bool ending_is_void; /* a ticket has been given out since it was last empty */
	} directory;

	/* fleet/standbys.c */
	struct {
		config_name name; /* the last one chosen, ready or not; or empty */
		struct node_addresses addresses;
		struct peer_node *counted_at; /* the standby, if it has space for the room */
		TAILQ_ENTRY(local_room) link;
	} standby;

	/* fleet/events.c */
	struct json_t *closed_event; /* while it waits for the replay */

	/* migration/source.c */
	struct outgoing_migration *migration; /* while it leaves */

	/* migration/history_fetch.c */
	struct history_fetch *fetch; /* while it lacks what a former owner may have */
	bool fetch_began;

	/* migration/history_server.c */
	bool history_was_released; /* by the next owner, even before this run had stopped */

	/* migration/drain.c */
	struct {
		unsigned outcome; /* the last migration_outcome */
		uint64_t retry_ms;
	} drain;
};

/* Whether a join request may seat a newcomer in it. */
static inline bool room_takes_joins(const struct local_room *room)
{
	return *room->identity.key && room->free_seats &&
	       (room->state == ROOM_WAITING || (room->drop_in && room->state < ROOM_CLOSING));
}
