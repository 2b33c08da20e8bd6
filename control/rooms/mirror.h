/*
 * Control's picture of the dataplane and its rooms, kept in step whichever of them restarts. The
 * dataplane is the truth. What follows from a change is up to the listener.
 */
#pragma once

#include "common/config.h"
#include "control/rooms/link.h"
#include "control/rooms/stats.h"
#include "control/rooms/table.h"

enum room_origin {
	ORIGIN_ASKED,    /* the answer to a CREATE or an ADOPT */
	ORIGIN_RESTORED, /* taken over from its players */
	ORIGIN_FOUND,    /* it was there before control connected */
};

enum room_change {
	CHANGE_STATE,
	CHANGE_FREE_SEATS,
	CHANGE_MOVED,     /* the dataplane stopped it, on a player's proof of a later epoch */
	CHANGE_SUSPENDED, /* the dataplane's socket closed */
	CHANGE_RESUMED,   /* it was reported over a new one */
	CHANGE_ORPHANED,  /* it went down with its dataplane */
	CHANGE_CUT_SHORT, /* so did a room that had closed */
	CHANGE_FORGOTTEN, /* it is about to be freed */
};

struct room_event {
	struct ipc_event head;
	struct local_room *room; /* NULL if it is not known */
	struct reader seats;     /* of event_seats */
	struct bytes text;
};

struct mirror_listener {
	void *context;
	void (*connected)(void *context);
	void (*synced)(void *context); /* `complete` has become true */
	void (*added)(void *context, struct local_room *room, const struct room_report *report,
		      enum room_origin origin);
	void (*changed)(void *context, struct local_room *room, enum room_change change);
	/* The match is over, or all have left. Results may still come; each call has all so far. */
	void (*closing)(void *context, struct local_room *room, const struct room_report *report);
	/* Once for a room, which then stays until mirror_release(). */
	void (*closed)(void *context, struct local_room *room, const struct room_report *report);
	void (*event)(void *context, struct room_event *event);
	/* STATS, once it is taken, and what the mirror has no use for. False if it is malformed. */
	bool (*message)(void *context, const struct ipc_header *header, struct reader body);
};

struct mirror {
	const struct config *config;
	struct mirror_listener listener;

	struct dataplane_link *link;
	struct ipc_hello hello;
	struct stats stats;
	unsigned search_count; /* under way in seat_search.c */
	struct room_table rooms;
	unsigned connection; /* counts the times that the socket has closed */
	unsigned cores_syncing;
	bool complete; /* `rooms` is the dataplane's whole list, or it has stopped */
};

bool mirror_start(struct mirror *mirror, struct event_base *loop, struct error *error);

struct node_addresses mirror_core_addresses(const struct mirror *mirror, unsigned core);

/* Sends each core its ipc_owner. */
void mirror_tell_owner(const struct mirror *mirror, uint64_t now_unix_ms);

/* From here on, control has the room only to see it off. */
void mirror_mark_moved(struct mirror *mirror, struct local_room *room);

/* Frees a room here alone, or in the dataplane too. */
void mirror_forget(struct mirror *mirror, struct local_room *room);
void mirror_release(struct mirror *mirror, struct local_room *room);
