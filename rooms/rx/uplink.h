/* The less common things that an authenticated datagram can say. */
#pragma once

#include "protocol/datagram.h"
#include "rooms/room/room.h"

/* Moves a PART_REPORTS body on to its first new item. False if items before it are missing. */
static inline bool reports_skip_known(const struct seat *seat, struct reader *body)
{
	uint8_t known = (uint8_t)(seat->next_report - read_u16(body));
	if (known > REPORTS_IN_FLIGHT_MAX)
		return false;
	for (struct part item; known && read_part(body, &item);)
		known--;
	return true;
}

/* `from` is NULL for a datagram that arrived out of order, and so says nothing of the path. */
void uplink_handle(struct room *room, struct seat *seat, struct reader parts,
		   const struct peer *from);

/* Counts a stall if the seat's acknowledgements stood still for `limit_ms` beyond a tick. */
void uplink_note_stall(struct room *room, struct seat *seat, uint32_t limit_ms);
