/* Someone who is joining: their signature, their cookie, and the answers that need no room. */
#pragma once

#include "protocol/handshake.h"
#include "rooms/engine.h"

enum { SUMMONS_PIECES = 32 };

struct applicant {
	struct engine *engine;
	const struct peer *from;
	struct handshake handshake;
	uint64_t cookie_us;
};

/* Derives the seat key from the pass, and checks the datagram with it. Counts a failure. */
bool applicant_authenticate(struct applicant *applicant, struct bytes datagram);

/* Whether the join's cookie proves its address. Sets `cookie_us`. */
bool applicant_has_good_cookie(struct applicant *applicant);

/*
 * The relay's nonce for the connection that the cookie of `cookie_us` made. A room that leaves and
 * comes back forgets which cookies were used, so the nonce depends on the run too.
 */
void applicant_relay_nonce(const struct applicant *applicant, const struct run *run,
			   uint64_t cookie_us, uint8_t nonce[NONCE_BYTES]);

/* Asks for the next pieces that have not arrived, of `count`. Returns the last that it asked for.
 */
uint32_t applicant_summon(const struct applicant *applicant, uint32_t record,
			  const uint64_t *arrived, uint32_t count);

void applicant_challenge(const struct applicant *applicant);
void applicant_refuse(const struct applicant *applicant, enum reason reason);
void applicant_redirect(const struct applicant *applicant, uint32_t epoch,
			const struct node_addresses *node);
