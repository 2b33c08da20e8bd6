/* A room that has moved fetches its older history from its players, for control to store. */
#pragma once

#include "rooms/room/join_request.h"
#include "rooms/room/room.h"

/* Once the log has the records that came with the room. It also starts. */
void backfill_init(struct room *room);

/* Starts over if control lacks blocks that it was given, as it may after a restart. */
void backfill_start(struct room *room, uint32_t stored_from);
void backfill_stop(struct room *room);
/*
 * For a seat that cannot join until there is more history. If no connected seat can give it, this
 * one is summoned: after a fork, those who have the history may be just those who wait for it.
 */
void backfill_expedite(struct room *room, const struct join_request *request);
void backfill_take_evidence(struct room *room, const struct join_request *request,
			    const struct piece *piece);

/* Whether a seat that wants to leave must wait a moment, as the history may go with it. */
bool backfill_delays_leave(struct room *room, const struct seat *seat);

/* Fills in the receipt if the piece is wanted. */
void backfill_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			 struct receipt *receipt);

/* Returns when to call again. */
uint64_t backfill_poll(struct room *room);
