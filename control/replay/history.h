/*
 * A room's file beyond the live stream: reading old records back for the dataplane, and adding the
 * records from before this run, which come from the players or from a former owner's disk.
 */
#pragma once

#include "control/replay/recorder.h"

/* Answers a READ_HISTORY. `room` may be NULL. */
void history_serve(struct replays *replays, struct local_room *room, unsigned core,
		   const struct ipc_history_read *request);

/* Takes a BACKFILL's history block. False if it is malformed. */
bool history_take_backfill(struct recorder *recorder, struct bytes encoded);

/* The first frame that a seat can be sent, given the first in memory. */
uint32_t history_oldest_frame(const struct recorder *recorder, const struct ipc_room *report);

/* In what follows, the room must have a recorder. `then` is not called if the room goes first. */
typedef void history_step_done(void *context, struct local_room *room, int error);

bool history_is_whole(const struct local_room *room);
bool history_is_replay(const struct local_room *room);

/* Stores a chunk of a former owner's file. */
void history_add_fetched(struct local_room *room, uint64_t offset, struct bytes chunk,
			 history_step_done *then, void *context);

void history_merge(struct local_room *room, bool with_fetched, history_step_done *then,
		   void *context);

/* No former owner has more to give just now. If something is missing, the players are asked. */
void history_end_wait(struct local_room *room);
