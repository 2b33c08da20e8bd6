/* The public port as libwebsockets sees it: TLS, the upgrade, and a connection's events. */
#pragma once

#include "gateway/gateway.h"

/* Sets `websocket_host` and `tls`. */
bool websocket_start(struct gateway *gateway, struct error *error);
