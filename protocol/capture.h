/*
 * How `tickrelay capture` talks to the dataplane, over the stream socket RUN_DIR/capture.sock: one
 * request, then items until the last. Hanging up ends the capture.
 */
#pragma once

#include <stdint.h>

#include "protocol/limits.h"

#define CAPTURE_SOCKET_NAME "capture.sock"

enum { CAPTURE_VERSION = 1, CAPTURE_SECONDS_MAX = 3600, CAPTURE_PACKET_BYTES_MAX = 2048 };

struct capture_request {
	uint32_t version, seconds;
	char room[NAME_BYTES_MAX + 1];
};

enum capture_kind {
	CAPTURE_STARTED,
	CAPTURE_PACKET, /* followed by `size` bytes of an IP packet */
	/* Each of these is the last. */
	CAPTURE_TIME_UP,
	CAPTURE_ROOM_ENDED,
	CAPTURE_NO_ROOM,
	CAPTURE_BUSY,
	CAPTURE_NO_MEMORY,
	CAPTURE_BAD_REQUEST,
	CAPTURE_KIND_COUNT,
};

struct capture_item {
	uint32_t kind, size;
	uint64_t unix_us;
	uint64_t skipped; /* packets so far that found the buffer full, or were too long for it */
};
