/* TCP between controls, under TLS 1.3 with a pre-shared key that only the fleet key yields. */
#pragma once

#include <event2/bufferevent.h>

#include "protocol/address.h"
#include "protocol/keys.h"

struct peer_tls;

/* `keys` may change later, as they do in a rotation. */
struct peer_tls *peer_tls_new(struct event_base *loop, const struct fleet_keys *keys);

/* Both give a stream that closes its socket when it is freed. Its events tell of a failure. */
struct bufferevent *peer_tls_accept(struct peer_tls *tls, int socket);
struct bufferevent *peer_tls_connect(struct peer_tls *tls, const struct address *address);

/* For the stream's error event. */
const char *peer_tls_failure(struct bufferevent *stream);
