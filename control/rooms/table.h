/* This node's rooms, as far as control must know them. The dataplane is the truth. */
#pragma once

#include <sys/queue.h>

#include "control/rooms/report.h"

struct local_room {
	struct room_identity identity;
	unsigned core;
	uint32_t tick_hz, ticket_ttl_s, seats;
	uint32_t history_kb; /* of history memory: its log and its entities */
	uint32_t epoch;
	uint32_t weight; /* what it adds to its core's load; 0 once it is closing */
	enum room_mode mode;
	enum room_state state;
	bool named; /* requests find it. A closing room gives its name up for the next match. */
	bool unconfirmed; /* not reported since the dataplane's socket last opened */
	bool ending;      /* its closing event is on the way */
	unsigned desyncs_stored;
	struct recorder *recorder;   /* NULL without a replay */
	struct json_t *closed_event; /* while it waits for the replay */

	/* Its place in the fleet's directory. */
	bool listed, name_taken;
	bool established;              /* this run may replace an earlier one's record */
	uint64_t handover_deadline_ms; /* until a handover is committed; by Redis's clock */
	bool unamended;                /* it may lack changes that Redis knows of */
	bool orphaned;                 /* its dataplane is gone; it stays until Redis knows */
	struct json_t *last_replay;    /* of an orphan */
	char standby_name[NAME_BYTES_MAX + 1];
	struct node_addresses standby;
	bool has_ready_standby;
	uint64_t review_ms;

	struct migration *migration; /* while it leaves */
	unsigned last_migration;     /* a migration_outcome */
	uint64_t migrate_ms;         /* when a drain may try again */
	LIST_ENTRY(local_room) link;
};

struct room_table {
	LIST_HEAD(, local_room) all;
	void *by_instance, *by_name; /* search trees */
	uint64_t load[CORES_MAX];
	unsigned open_count;
};

/* Player-ticks a second, were every seat taken. */
static inline uint32_t room_weight(const struct room_settings *settings, unsigned seats)
{
	return settings->tick_hz * seats;
}

/* For a room that is on its way, of which nothing more is known. */
enum { ROOM_WEIGHT_GUESS = 200 };

/* The facts alone, in no table. */
struct local_room room_of_report(const struct room_report *report);

/* An open room gets its name unless another has it. */
struct local_room *rooms_add(struct room_table *rooms, const struct room_report *report);

/* Gives up the room's name and its share of the load. */
void rooms_retire(struct room_table *rooms, struct local_room *room);
void rooms_remove(struct room_table *rooms, struct local_room *room);

struct local_room *rooms_find(const struct room_table *rooms,
			      const uint8_t instance[INSTANCE_BYTES]);
struct local_room *rooms_find_named(const struct room_table *rooms, const char *name);

/* The named room that follows, in the order of the names' bytes. All follow "". */
struct local_room *rooms_find_after(const struct room_table *rooms, const char *name);

/* Of the first `core_count` cores, leaving out the bits of `excluded`. -1 if none is left. */
int rooms_least_loaded_core(const struct room_table *rooms, unsigned core_count, uint64_t excluded);
