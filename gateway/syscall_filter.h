/*
 * Keeps the gateway from opening any connection, which it never needs. Whoever took it over could
 * otherwise get tickets from a Redis without a password, and names from control's HTTP server.
 */
#pragma once

#include "common/error.h"

/* For good. Call it before the event loop is made, which may set up an io_uring. */
bool syscall_filter_install(struct error *error);
