/* The operator's port: /status, /metrics and /healthz. */
#pragma once

#include "gateway/core/gateway.h"

enum { STATUS_CONNECTIONS_MAX = 16 };

bool status_start(struct gateway *gateway, uv_loop_t *loop, struct error *error);
