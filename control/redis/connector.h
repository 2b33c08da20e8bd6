/* From a server's name to a connected socket, without blocking the event loop. */
#pragma once

#include <event2/event.h>

#include "common/config.h"

enum { REDIS_SILENCE_MS = 3000 };

/* Hands over the socket, or says with -1 why there is none. */
typedef void connector_ended(void *context, int socket, const char *cause);

struct connector;

/* Tries each of the name's addresses. Never calls `ended` before it returns. */
struct connector *connector_start(struct event_base *loop, const struct redis_server *server,
				  connector_ended *ended, void *context);

/* Only before `ended` is called, by when a connector has freed itself. */
void connector_cancel(struct connector *connector);
