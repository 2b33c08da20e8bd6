/* A room that has moved gets its older history back: from control, or failing that from players. */
#pragma once

#include "rooms/room/join_request.h"
#include "rooms/room/room.h"

void backfill_start(struct room *room);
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

/* From control. */
void backfill_take_block(struct room *room, const struct history_block *block);

/* From a player. Fills in the receipt if the piece is wanted. */
void backfill_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			 struct receipt *receipt);

/* Returns when to call again. */
uint64_t backfill_poll(struct room *room);
