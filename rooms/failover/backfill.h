/* A room that has moved gets its older history back: from control, or failing that from players. */
#pragma once

#include "protocol/checkpoint.h"
#include "protocol/transfer.h"

struct join_request;
struct room;
struct seat;

struct backfill {
	bool active;
	bool awaited;   /* someone cannot join without it, so no time is left between blocks */
	bool summoned;  /* the donor has no connection, and answers as a candidate does */
	uint16_t donor; /* NO_SEAT between blocks */
	uint32_t end;   /* the record that the donor's block ends before */
	uint32_t size, turn;
	uint8_t *block; /* borrowed */
	uint64_t ask_at_us, give_up_at_us, donor_done_by_us;
	uint64_t leavers_wait_until_us; /* 0 until one has wanted to go */
	uint64_t arrived[BIT_WORDS(HISTORY_BLOCK_BYTES_MAX / PIECE_BYTES)];
};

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
