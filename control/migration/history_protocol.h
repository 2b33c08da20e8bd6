/*
 * How a room's owner fetches the file that a former owner has of it, over peer_tls.h. Each request
 * stands alone and gets one reply. Those for different rooms may be answered in any order.
 */
#pragma once

#include <stdint.h>

#include "protocol/limits.h"

enum { HISTORY_CHUNK_BYTES = 256 * 1024, HISTORY_REQUESTS_MAX = 16 };

enum history_verb {
	HISTORY_READ,        /* a replay or a history file */
	HISTORY_READ_REPLAY, /* only a replay will do */
	HISTORY_RELEASE,     /* the owner needs no more. This one has no reply. */
};

struct history_request {
	uint64_t created_unix_ms, offset;
	uint32_t verb, epoch; /* of the former owner's run */
	uint32_t tag;         /* comes back in the reply */
	uint8_t instance[INSTANCE_BYTES];
	char room[NAME_BYTES_MAX + 4];
};

enum history_status { HISTORY_CHUNK, HISTORY_NOT_YET, HISTORY_MISSING };

/* Followed by `size` bytes. A chunk of less than HISTORY_CHUNK_BYTES is the last. */
struct history_reply {
	uint32_t tag, status, size;
};
