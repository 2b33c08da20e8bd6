/* What the public port and the status port share: a server of libwebsockets, and its responses. */
#pragma once

#include "gateway/gateway.h"

/*
 * A server on the gateway's loop, for sockets that are handed to it. Each has a context of its own,
 * since within one context a client's Host header would choose between them.
 */
struct lws_vhost *http_host_new(struct gateway *gateway, struct lws_context_creation_info wanted,
				struct error *error);

/* Writes a whole response, after which the caller closes. `status` is as in "404 Not Found". */
void http_respond(struct lws *stream, const char *status, const char *type, const char *body);
