/* The operator's port: /status, /metrics and /healthz. */
#pragma once

#include "gateway/gateway.h"

/* Sets `status_host`. */
bool status_start(struct gateway *gateway, struct error *error);

enum { STATUS_CONNECTIONS_MAX = 16 };

/* A listener_accepted. */
void status_accept(struct gateway *gateway, int socket, const struct address *peer);

void status_respond_health(struct lws *stream);
