/* Datagrams from those who have no connection: joins and pings. */
#pragma once

#include "rooms/base/host.h"

void admission_join(struct engine *engine, const struct inbound *datagram);
void admission_ping(struct engine *engine, const struct inbound *datagram);
