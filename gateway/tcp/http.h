/* What the public port and the status port share: a server of libwebsockets, and its responses. */
#pragma once

#include <libwebsockets.h>

#include "gateway/core/gateway.h"

/*
 * A server for sockets that are handed to it. Each has a context of its own,
 * since within one context a client's Host header would choose between them.
 */
struct lws_vhost *http_host_new(uv_loop_t *loop, struct lws_context_creation_info wanted,
				struct error *error);

/* Writes a whole response, after which the caller closes. `status` is as in "404 Not Found". */
void http_respond(struct lws *stream, const char *status, const char *type, const char *body);

/* `state` is gateway_state()'s. */
void http_respond_health(struct lws *stream, const char *state);

/* The `user` that its server was made with. */
static inline void *http_context_of(struct lws *stream)
{
	return lws_context_user(lws_get_context(stream));
}
