/* The datagrams of a connection and their tags, as in docs/reference/protocol.md. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"
#include "protocol/link.h"

enum datagram_type {
	DATAGRAM_JOIN = 1,
	DATAGRAM_CHALLENGE,
	DATAGRAM_WELCOME,
	DATAGRAM_REFUSAL,
	DATAGRAM_UPLINK, /* uplink_head, parts, tag */
	DATAGRAM_FRAMES, /* frames_head, records */
	DATAGRAM_NOTICE, /* downlink_head, parts, tag */
	DATAGRAM_PROBE,  /* type, path token, tag */
	DATAGRAM_PING,
	DATAGRAM_PONG,
	DATAGRAM_REDIRECT,
	DATAGRAM_SUMMONS,
	DATAGRAM_EVIDENCE,
	DATAGRAM_VERSIONS,
	DATAGRAM_BUNDLE, /* only between a gateway and a node: see bundle.h */
	DATAGRAM_DIRECT, /* only between players: see direct.h */
};

enum part_kind {
	PART_INPUTS = 1,      /* up: first sequence, input items */
	PART_REPORTS,         /* up: first sequence, report items */
	PART_PATH,            /* up: a probe's token */
	PART_KEY_WANTED,      /* up: record */
	PART_RECEIPT,         /* both ways: see transfer.h */
	PART_PIECE,           /* both ways */
	PART_KEY,             /* down: label, record key */
	PART_WAITING,         /* down: frame, seats */
	PART_CLOSE,           /* down: reason */
	PART_MOVE,            /* down: epoch, addresses */
	PART_CHECKPOINT_HELD, /* up: serial, next piece */
	PART_HISTORY_WANTED,  /* down: the record that the block must end before */
	PART_SCHEMA,          /* down: see schema.h */
	PART_STATE,           /* down: see state.h */
	PART_STATE_HELD,      /* up: newest serial, those before it */
	PART_MAIL,            /* both ways: edition, items of message_stream.h */
	PART_BEHIND,          /* up: empty; the game has not caught up */
	PART_PREVIEW,         /* down: seat, its lead, then pairs of a frame and an INPUT entry */
	PART_LEAD,            /* up: how long before a seal the client needs to sample its input */
	PART_ROSTER_WANTED,   /* up: the first roster index that is wanted, or ROSTER_NONE */
	PART_PRESENCE,        /* down: for each actor's seat, its presence and its generation */
	PART_ROSTER,          /* down: START and SEAT entries */
	PART_PEERS_WANTED,    /* up: empty */
	PART_PEERS,           /* down: the held kinds, then introductions */
};

/* START has roster index 0, and seat i has i + 1. */
enum { ROSTER_NONE = UINT8_MAX };

enum seat_presence {
	SEAT_IS_ABSENT, /* it has not joined yet */
	SEAT_IS_LOADING,
	SEAT_IS_READY,
	SEAT_IS_AWAY,
	SEAT_IS_GONE,
};

enum input_item { INPUT_NEXT, INPUT_AT_FRAME };

enum report_item {
	REPORT_HASH,     /* frame, hash */
	REPORT_SNAPSHOT, /* frame, size, digest */
	REPORT_RESULT,
	REPORT_LEAVE,
	REPORT_PLAYER, /* seat, text */
};

struct uplink_head {
	uint32_t type_and_connection; /* the type is the low byte */
	struct link_head link;
	uint32_t next_record; /* all before it have arrived */
};

enum { NOT_SEALING = UINT16_MAX };

struct downlink_head {
	uint8_t type;
	uint8_t next_report;
	uint16_t next_input;
	struct link_head link;
	uint16_t next_frame; /* its low bits */
	uint16_t until_seal; /* in stamps, or NOT_SEALING */
};

/* What a FRAMES tag covers. The digest stands in for the records, so their size costs nothing. */
struct frames_claim {
	struct downlink_head downlink;
	uint32_t first_record;
	uint64_t proof;
	uint8_t digest[DIGEST_BYTES]; /* of the chain, after the last record */
};

struct frames_head {
	struct downlink_head downlink;
	uint32_t first_record;
	uint64_t proof; /* of the last frame that ends in it, or 0: see checkpoint.h */
	uint8_t anchor[DIGEST_BYTES]; /* the chain's digest before the first record */
	uint64_t tag;
};

_Static_assert(sizeof(struct uplink_head) == 20 && sizeof(struct downlink_head) == 20 &&
		       sizeof(struct frames_claim) == 48 &&
		       sizeof(struct frames_head) == FRAMES_HEAD_BYTES,
	       "heads are copied to and from the wire as they are");

enum {
	PARTS_OFFSET = sizeof(struct uplink_head),
	PARTS_BYTES_MAX = DATAGRAM_BYTES_MAX - PARTS_OFFSET - TAG_BYTES,
	PROBE_BYTES = 1 + sizeof(uint64_t) + TAG_BYTES,
	PING_BYTES = 32,
	/* Type, the ping's token, and the dataplane's boot id. */
	PONG_BYTES = 1 + 2 * sizeof(uint64_t),
	/* Under half the range of `next_report`, so that an acknowledgement is never ambiguous. */
	REPORTS_IN_FLIGHT_MAX = 127,
	/* A lossy link repeats itself this far into a tick. */
	EARLY_REPEAT_DIVISOR = 4,
};

/* SipHash-2-4. */
uint64_t tag_compute(const uint8_t key[TAG_KEY_BYTES], const void *data, size_t size);

/* Whether a datagram ends in the tag of all that comes before. */
bool tag_matches(const uint8_t key[TAG_KEY_BYTES], struct bytes datagram);

/* A writer for the parts of an UPLINK or NOTICE in a buffer of DATAGRAM_BYTES_MAX. */
static inline struct writer parts_writer(uint8_t *datagram)
{
	return writer_of(datagram + PARTS_OFFSET, PARTS_BYTES_MAX);
}

/*
 * Finishes an UPLINK or NOTICE whose head and parts are in place, and returns its size.
 * `cipher_key` is NULL in a room without encryption.
 */
size_t parts_seal(uint8_t *datagram, size_t parts_size, const uint8_t tag_key[TAG_KEY_BYTES],
		  const uint8_t *cipher_key);

/* The digest that clients vote on, of a snapshot's state. */
void snapshot_digest(uint8_t digest[DIGEST_BYTES], struct bytes state);
