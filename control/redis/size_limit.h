/*
 * Stands between Redis's bytes and hiredis, which would hold a string of any size, and twice. A
 * string that is too long is skipped as it arrives, and the reply has its size in its place, as an
 * integer.
 */
#pragma once

#include <hiredis/hiredis.h>
#include <stdbool.h>

enum {
	/* Any string that follows REQUEST_FIELD. */
	REQUEST_BYTES_MAX = 2 * 1024 * 1024,
	/* Any other. */
	REDIS_STRING_BYTES_MAX = 24 * 1024 * 1024,
};

#define REQUEST_FIELD "json"

/* Zeroed for each new stream. */
struct size_limit {
	size_t string_left; /* with its line end */
	bool skipping, in_line, request_follows;
};

/* Returns how many bytes it took. The few others must be offered again, with more. */
size_t size_limit_feed(struct size_limit *size_limit, redisReader *parser, const char *bytes,
		       size_t size);
