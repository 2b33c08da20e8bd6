/* A TCP port. The gateway accepts for itself, so that it can refuse before any TLS is spent. */
#pragma once

#include "gateway/gateway.h"

/* Takes `socket`. */
typedef void listener_accepted(struct gateway *gateway, int socket, const struct address *peer);

struct listener {
	enum config_key setting;
	const struct address *address;
	listener_accepted *accepted;

	struct gateway *gateway;
	int socket;
	uv_poll_t readable;
	uv_timer_t backoff;
};

/* Set the first three fields before. */
bool listener_start(struct listener *listener, struct gateway *gateway, struct error *error);
