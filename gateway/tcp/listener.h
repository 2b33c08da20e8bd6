/* A TCP port. The gateway accepts for itself, so that it can refuse before any TLS is spent. */
#pragma once

#include "gateway/core/gateway.h"

/* Takes `socket`. */
typedef void listener_accepted(void *context, int socket, const struct address *peer);

struct listener {
	enum config_key setting;
	const struct address *address;
	listener_accepted *accepted;
	void *context;
	bool shares_port; /* with a listener that is started already */

	int socket;
	uv_poll_t readable;
	uv_timer_t backoff;
};

/* Set the first five fields before. */
bool listener_start(struct listener *listener, uv_loop_t *loop, const struct config *config,
		    struct error *error);
