/*
 * UDP while it works, and otherwise TCP. Silence may be the relay's, so pings on both tell which is
 * at fault. They touch no seat, and the seat follows a change as it follows any new address.
 */
#pragma once

#include "client/c/include/tickrelay.h"

enum { CARRIERS = TICKRELAY_TCP + 1 };

struct carrier_choice {
	tickrelay_carrier current;
	uint64_t unanswered_since_us[CARRIERS]; /* 0 while all is answered */
	uint64_t pinged_us[CARRIERS];           /* when its last round of pings began */
	uint64_t tcp_used_us, returned_us;
	unsigned brief_returns, pongs;
	bool has_heard;
};

/* After the client's datagrams have gone on `current`. Gives a bit for each carrier to ping. */
unsigned carrier_choice_note_sent(struct carrier_choice *choice, uint64_t now_us);

/* True if the carrier is to be pinged again at once. */
bool carrier_choice_note_heard(struct carrier_choice *choice, tickrelay_carrier carrier,
			       bool is_pong, uint64_t now_us);

bool carrier_choice_needs_tcp(const struct carrier_choice *choice, uint64_t now_us);
bool carrier_choice_is_silent(const struct carrier_choice *choice, uint64_t now_us);
