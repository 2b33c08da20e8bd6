/* The main thread's side of `tickrelay capture`: one client at a time, from start to end. */
#pragma once

#include "dataplane/worker/workers.h"

struct capture_server {
	struct workers *workers;
	int listener, client;    /* -1 if there is no client, as at the start */
	struct capture *capture; /* outlives the client until every worker has released it */
	uint64_t due_us;         /* the end of the wait for a request, or of the capture */
};

static inline bool capture_server_is_busy(const struct capture_server *server)
{
	return server->client >= 0 || server->capture;
}

/* Never waits. Call it when the listener is readable, and every millisecond or so while busy. */
void capture_server_pump(struct capture_server *server, bool client_waits, uint64_t now_us);

/* Once the workers have ended. */
void capture_server_close(struct capture_server *server);
