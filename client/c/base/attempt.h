/* One side of the join exchange, with one node: its addresses, retries and cookie. */
#pragma once

#include "client/c/base/backoff.h"
#include "protocol/handshake.h"

struct attempt {
	struct node_addresses node;
	bool active;
	struct handshake handshake;
	unsigned address; /* in `node`: the one asked last, or the one that answered */
	unsigned sent, sent_unanswered;
	struct backoff backoff;
	unsigned quick_joins; /* before the backoff, and again after each step forward */
	uint64_t sent_us, send_at_us;
	uint64_t silent_us;     /* spent asking since the last answer */
	uint64_t challenged_us; /* 0 until then */
	uint64_t refused_us;    /* since when it has said "no such room", or 0 */
	bool other_version;     /* said last, and by nobody proven */

	/* The answer to a summons. */
	struct bytes evidence; /* owned */
	struct summons summons;
};

void attempt_begin(struct attempt *attempt, uint64_t at_us, unsigned quick_joins);
void attempt_end(struct attempt *attempt);

/*
 * True if a JOIN is due, for which it has then chosen the address and nonce. `other_answers` says
 * that another relay does, so that the client's own link is not why this one is silent.
 */
bool attempt_take_turn(struct attempt *attempt, bool other_answers, uint64_t now_us);

/* Asks quickly again, since an answer matters now. */
void attempt_hurry(struct attempt *attempt, uint64_t now_us);

/* Whether the datagram answers this attempt. A CHALLENGE is dealt with here. */
bool attempt_open(struct attempt *attempt, struct bytes datagram, struct reader *fields,
		  uint64_t now_us);

/* Notes a VERSIONS that answers this attempt. It is unsigned, so the attempt goes on. */
void attempt_take_versions(struct attempt *attempt, struct bytes datagram);

/* The next piece that was summoned, as a whole datagram; 0 if there is none. */
size_t attempt_write_evidence(struct attempt *attempt, uint8_t *datagram);

uint64_t attempt_deadline(const struct attempt *attempt);
