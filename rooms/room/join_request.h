/* Someone who is joining: their signature, their cookie, and the answers that need no room. */
#pragma once

#include "protocol/handshake.h"
#include "rooms/base/host.h"

enum { SUMMONS_PIECES = 32 };

struct join_request {
	struct engine *engine;
	const struct peer *from;
	struct handshake handshake;
	uint64_t cookie_us;
};

/* Derives the seat key from the pass, and checks the datagram with it. Counts a failure. */
bool join_request_authenticate(struct join_request *request, struct bytes datagram);

/* Whether the join's cookie proves its address. Sets `cookie_us`. */
bool join_request_has_good_cookie(struct join_request *request);

/*
 * The relay's nonce for the connection that the cookie of `cookie_us` made. A room that leaves and
 * comes back forgets which cookies were used, so the nonce depends on the run too.
 */
void join_request_relay_nonce(const struct join_request *request, const struct run *run,
			      uint64_t cookie_us, uint8_t nonce[NONCE_BYTES]);

/* Asks for the next of `count` pieces that have not arrived. Returns the last asked for. */
uint32_t join_request_summon(const struct join_request *request, uint32_t record,
			     const uint64_t *arrived, uint32_t count);

void join_request_challenge(const struct join_request *request);
void join_request_refuse(const struct join_request *request, enum reason reason);
void join_request_redirect(const struct join_request *request, uint32_t epoch,
			   const struct node_addresses *node);
