/* Clients that talk to the real servers over Unix sockets, and check what comes of it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "protocol/cursor.h"

enum { FRAME_FINAL = 1, FRAME_TEXT = 2, FRAME_AFTER_PING = 4 };

void request_page(const char *method_and_target, const char *authorization);
void request_gateway(const char *origin, const char *subprotocols, struct reader *frames);

static inline void send_header(int socket, const char *name, const char *value)
{
	if (*value)
		dprintf(socket, "%s: %s\r\n", name, value);
}

/* 0 if there is no answer. */
static inline long status_code_of(const char *answer)
{
	const char *space = strchr(answer, ' ');
	return space ? strtol(space, NULL, 10) : 0;
}
