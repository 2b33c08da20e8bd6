/* A seat follows its player to a new address, once a probe sent there has been answered. */
#pragma once

#include "rooms/room/room.h"

/* Probes the source of a connection's newest datagram, unless the seat is there already. */
void roaming_check(struct room *room, struct seat *seat, const struct peer *from);

void roaming_confirm(struct room *room, struct seat *seat, const struct peer *from, uint64_t token);
