/*
 * The join exchange: JOIN, CHALLENGE, JOIN with the cookie, then WELCOME or REFUSAL. Each ends in a
 * signature under the seat key that also covers the client's nonce.
 */
#pragma once

#include "protocol/keys.h"

enum { SIGNATURE_BYTES = 16, COOKIE_BYTES = 24, HANDSHAKE_BYTES_MAX = 128 };

enum join_flag {
	JOIN_FROM_FRAME = 1,   /* else from the newest snapshot, or frame 0 */
	JOIN_SAME_SESSION = 2, /* refuse if another session has taken the seat since */
};

struct join {
	uint8_t flags;
	struct pass pass;
	uint8_t nonce[NONCE_BYTES];
	uint64_t session;
	uint32_t from_frame;
	uint8_t cookie[COOKIE_BYTES]; /* zeros until challenged */
};

enum welcome_flag { WELCOME_ENCRYPTED = 1, WELCOME_DROPS_LATE = 2, WELCOME_WAITS = 4 };

struct welcome {
	uint8_t nonce[NONCE_BYTES];
	uint32_t connection;
	uint8_t role, flags;
	uint16_t tick_hz, hash_interval;
	uint16_t next_input;
	uint32_t epoch; /* with `run`, names the room's stay on this node */
	uint64_t run;
	uint32_t first_frame, first_record;
	uint32_t snapshot_size; /* if not 0, a snapshot of the frame before `first_frame` comes
				   first */
	uint32_t next_frame;
	uint32_t snapshot_limit;
	uint32_t patience_ms; /* how long the seat is kept for a silent client */
};

/* What both ends know while a join is under way. */
struct handshake {
	uint8_t seat_key[KEY_BYTES];
	struct join join;
};

enum join_status { JOIN_OK, JOIN_MALFORMED, JOIN_OTHER_VERSION };

/* Each writes a whole datagram of at most HANDSHAKE_BYTES_MAX and returns its size. */
size_t join_write(uint8_t *datagram, const struct handshake *handshake);
size_t challenge_write(uint8_t *datagram, const struct handshake *handshake,
		       const uint8_t cookie[COOKIE_BYTES]);
size_t welcome_write(uint8_t *datagram, const struct handshake *handshake,
		     const struct welcome *welcome);
size_t refusal_write(uint8_t *datagram, const struct handshake *handshake, uint8_t reason);

/* Does not check the signature: the key comes from the pass that it reads. */
enum join_status join_read(struct join *join, struct bytes datagram);

/* Checks the signature, and gives a reader of the fields after the type. */
bool handshake_open(const struct handshake *handshake, struct bytes datagram,
		    struct reader *fields);

bool welcome_read(struct welcome *welcome, struct reader *fields);
