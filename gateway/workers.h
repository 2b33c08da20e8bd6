/* The threads that forward. The kernel spreads clients over them. */
#pragma once

#include "gateway/core/gateway.h"

unsigned workers_wanted(const struct config *config);
bool workers_start(struct gateway *gateway, struct error *error);
bool workers_ran_since(const struct gateway *gateway, uint64_t since_ms);

/* Once the gateway is stopping. Waits for the threads. */
void workers_stop(struct gateway *gateway);
