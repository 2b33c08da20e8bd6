/* What the client keeps so that a standby can take the room over: checkpoints and a proven log. */
#pragma once

#include "client/c/base/history.h"
#include "protocol/transfer.h"

struct held_checkpoint {
	uint8_t *data; /* owned; NULL if there is none */
	uint32_t size;
	struct checkpoint_head head;
};

struct recovery_log {
	struct history history;
	struct claim proven; /* the furthest point of the history that has a proof */
	/* A checkpoint may come before its records, so the one before it is kept too. */
	struct held_checkpoint usable, newest;

	struct held_checkpoint incoming;
	uint32_t incoming_serial, pieces_held;
};

void recovery_log_free(struct recovery_log *log);

/* At each WELCOME: forgets whatever is not on the way to its starting point. */
void recovery_log_resume(struct recovery_log *log, uint32_t record,
			 const uint8_t anchor[DIGEST_BYTES]);

/* `proof` is of the history's end. */
void recovery_log_note_proof(struct recovery_log *log, const struct run *run, uint64_t proof);

/* The checkpoint's head if this was its last piece, else NULL. Pieces are taken in order only. */
const struct checkpoint_head *recovery_log_take_piece(struct recovery_log *log,
						      const struct piece *piece);

/* With a `proof` of 0 if the client could not back it up. */
struct claim recovery_log_claim(const struct recovery_log *log);

/*
 * The answer to a summons, for the caller to free: all that backs the claim up if `end` is its
 * record, else no checkpoint and a block of history that ends there.
 */
struct bytes recovery_log_gather(const struct recovery_log *log, uint32_t end);
