/* Resets and removals, after which a port passes no packet though its cores still poll. */
#pragma once

#include "dataplane/dpdk/port.h"

void port_watch_failures(struct dpdk_port *port);
void port_ignore_failures(struct dpdk_port *port);

/* As in "was reset", or NULL. For the thread that started the port, which must ask regularly. */
const char *port_failure(struct dpdk_port *port);
