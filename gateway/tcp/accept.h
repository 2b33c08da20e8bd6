/* A TCP connection's first bytes, which may be a proxy's header and which tell TLS from HTTP. */
#pragma once

#include "gateway/core/gateway.h"

/* A listener_accepted. */
void accept_client(void *worker, int socket, const struct address *peer);
