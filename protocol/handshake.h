/*
 * The join exchange: JOIN, CHALLENGE, JOIN with the cookie, then WELCOME, REFUSAL or REDIRECT. A
 * node that is taking a room over may first answer SUMMONS, to get EVIDENCE. Each ends in a
 * signature under the seat key that also covers the client's nonce. Only VERSIONS, the answer to a
 * JOIN of another version, has none.
 */
#pragma once

#include "protocol/checkpoint.h"
#include "protocol/transfer.h"

enum { SIGNATURE_BYTES = 16, COOKIE_BYTES = 24, HANDSHAKE_BYTES_MAX = 192 };

enum join_flag {
	JOIN_FROM_FRAME = 1,   /* else from the newest snapshot, or frame 0 */
	JOIN_SAME_SESSION = 2, /* refuse if another session has taken the seat since */
	JOIN_LOADING = 4,      /* the game is not ready until an UPLINK comes without BEHIND */
	JOIN_DIRECT = 8,       /* others who ask for direct paths may learn the address */
};

struct join {
	uint8_t flags;
	struct pass pass;
	uint8_t nonce[NONCE_BYTES];
	uint64_t session;
	uint32_t from_frame;
	uint8_t cookie[COOKIE_BYTES]; /* zeros until challenged */
	uint64_t fingerprint;         /* of the log before `from_frame`; 0 if not known */
	struct claim claim;           /* how far the client's evidence goes */
};

enum welcome_flag {
	WELCOME_ENCRYPTED = 1,
	WELCOME_DROPS_LATE = 2,
	WELCOME_WAITS = 4,
	WELCOME_FORKED = 8, /* the client has frames that this log does not, and must start over */
	WELCOME_STATE = 16,
	WELCOME_PREVIEWS = 32,
	WELCOME_DIRECT = 64,
};

struct welcome {
	uint8_t nonce[NONCE_BYTES];
	uint32_t connection;
	uint8_t role, flags;
	uint16_t tick_hz, hash_interval;
	uint16_t next_input;
	struct run run;
	uint32_t first_frame, first_record;
	uint32_t snapshot_size; /* if not 0, a snapshot from before `first_frame` comes first */
	uint32_t next_frame;
	uint32_t snapshot_limit;
	uint32_t patience_ms; /* how long the seat is kept for a silent client */
	uint32_t history_kb;
	uint8_t anchor[DIGEST_BYTES]; /* the chain's digest before `first_record` */
	uint32_t era;                 /* only with WELCOME_STATE */
};

/* Asks for some pieces of the evidence for a claim. */
struct summons {
	uint32_t record;
	uint16_t first_piece;
	uint32_t wanted; /* bit i: piece `first_piece + i` */
};

static inline uint64_t fingerprint_of(const uint8_t digest[DIGEST_BYTES])
{
	uint64_t fingerprint;
	memcpy(&fingerprint, digest, sizeof fingerprint);
	return fingerprint;
}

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
size_t redirect_write(uint8_t *datagram, const struct handshake *handshake, uint32_t epoch,
		      const struct node_addresses *node);
size_t summons_write(uint8_t *datagram, const struct handshake *handshake,
		     const struct summons *summons);
size_t versions_write(uint8_t *datagram, const uint8_t nonce[NONCE_BYTES]);

/* This one needs DATAGRAM_BYTES_MAX. `whole` is the checkpoint's size, it, and a history block. */
size_t evidence_write(uint8_t *datagram, const struct handshake *handshake, uint32_t record,
		      struct bytes whole, uint32_t index);

/* Fills in only the pass and nonce of `join`, and like join_read() checks no signature. */
bool evidence_read(struct join *join, struct piece *piece, struct bytes datagram);

/*
 * Does not check the signature: the key comes from the pass that it reads. Of another version's
 * JOIN, only the nonce means anything.
 */
enum join_status join_read(struct join *join, struct bytes datagram);

/* Checks the signature, and gives a reader of the fields after the type. */
bool handshake_open(const struct handshake *handshake, struct bytes datagram,
		    struct reader *fields);

bool welcome_read(struct welcome *welcome, struct reader *fields);
bool summons_read(struct summons *summons, struct reader *fields);

/* Whether it is a whole VERSIONS that lacks this build's. Gives the nonce that it echoes. */
bool versions_exclude_ours(uint8_t nonce[NONCE_BYTES], struct bytes datagram);
