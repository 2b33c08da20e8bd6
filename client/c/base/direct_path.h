/* A direct path to one other player: its keys, its pings, and what waits to leave on it. */
#pragma once

#include "protocol/direct.h"

enum {
	PATH_PINGS_KEPT = 8,
	/* A ping and a pong always fit beside the rest. */
	PATH_PARTS_BYTES_MAX =
		DATAGRAM_BYTES_MAX - DIRECT_HEAD_BYTES - TAG_BYTES - 2 * (2 + sizeof(uint64_t)),
};

struct path_keys {
	uint8_t tag[TAG_KEY_BYTES], cipher[KEY_BYTES];
};

/* Zeroed, it is closed. */
struct direct_path {
	bool is_open;
	struct introduction peer;
	uint8_t own_seat;
	struct path_keys out, in;
	uint32_t sent, highest; /* packet numbers */

	struct {
		uint64_t token, sent_us;
	} pings[PATH_PINGS_KEPT];
	unsigned pings_sent;
	uint64_t ping_at_us, eager_until_us;
	uint64_t works_until_us;
	uint32_t rtt_us;
	bool owes_pong;
	uint64_t pong_token, pong_at_us;

	uint64_t paid_until_us; /* a rate limit */
	size_t queued;
	uint8_t parts[PATH_PARTS_BYTES_MAX];
};

/* It goes on as it was if the key and the address are the same. */
void direct_path_open(struct direct_path *path, const struct introduction *peer, uint8_t own_seat,
		      uint64_t now_us);

/* Whether a ping was lately answered, which proves that the peer is at its address. */
static inline bool direct_path_works(const struct direct_path *path, uint64_t now_us)
{
	return path->is_open && now_us < path->works_until_us;
}

/* Drops what does not fit the next datagram or the rate, since the relay has a copy. */
void direct_path_queue(struct direct_path *path, enum direct_part kind, struct bytes head,
		       struct bytes rest, uint64_t now_us);

uint64_t direct_path_deadline(const struct direct_path *path);
size_t direct_path_transmit(struct direct_path *path, uint8_t datagram[DATAGRAM_BYTES_MAX],
			    uint64_t now_us);

/* Takes its pings and pongs, and gives all its parts in `plain`. None unless it is authentic and
 * new. */
struct reader direct_path_receive(struct direct_path *path, struct bytes datagram,
				  uint8_t plain[DATAGRAM_BYTES_MAX], uint64_t now_us);
