/* The less common things that an authenticated datagram can say. */
#pragma once

#include "rooms/room.h"

/* `from` is NULL for a datagram that arrived out of order, and so says nothing of the path. */
void uplink_handle(struct room *room, struct seat *seat, struct reader parts,
		   const struct peer *from);

/* Counts a stall if the seat's acknowledgements stood still for `limit_ms` beyond a tick. */
void uplink_note_stall(struct room *room, struct seat *seat, uint32_t limit_ms);
