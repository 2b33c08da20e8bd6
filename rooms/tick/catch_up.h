/* A snapshot and history for a seat that is behind, and retransmissions for any, at its pace. */
#pragma once

#include "rooms/room/room.h"

/* Where a connection begins. */
struct starting_point {
	const struct snapshot *snapshot; /* sent first, if not NULL */
	uint32_t frame, record;
	bool on_disk;  /* so the seat's `join_window` has its first record */
	bool is_known; /* else the join must be tried again */
	bool forked;   /* the client has frames that this log does not */
};

/* REASON_NONE, or why the room cannot serve this join. */
enum reason catch_up_choose_start(struct room *room, struct seat *seat, const struct join *join,
				  struct starting_point *start);

void catch_up_begin(struct room *room, struct seat *seat, const struct starting_point *start);

/* Whether the first record that the seat lacks is in memory, or can be read from the disk. */
bool catch_up_is_possible(const struct room *room, const struct seat *seat);

/* Sends what the pace allows to a seat that is behind, and asks to be woken for the rest. */
void catch_up_continue(struct room *room, struct seat *seat);

/* The same for all seats that are behind, or as many as one turn allows. */
void catch_up_poll(struct room *room);

void catch_up_receipt(struct room *room, struct seat *seat, struct reader *body);
