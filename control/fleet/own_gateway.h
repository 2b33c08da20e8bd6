/* What tickets say of this node's gateway beside its URL: its addresses, and its certificates. */
#pragma once

#include "common/config.h"
#include "control/base/clock.h"
#include "protocol/ticket.h"

/* They are kept up to date, for good. */
const struct gateway_hints *own_gateway_watch(struct event_base *loop, const struct config *config);
