/* TLS to Redis, by OpenSSL under libevent. The certificate and its name are always checked. */
#pragma once

#include <event2/bufferevent.h>

#include "common/config.h"

/* Whether the files that the settings name can be used. */
bool tls_check(const struct config *config, struct error *error);

/* Starts the handshake. Takes over `socket`, unless it returns NULL. */
struct bufferevent *tls_start(struct event_base *loop, int socket, const struct config *config,
			      const char *host, struct error *error);

/* Says why a stream from tls_start() broke. False if OpenSSL knows no reason. */
bool tls_explain(struct bufferevent *stream, struct error *error);
