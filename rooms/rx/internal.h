/* What the files of rx/ call in each other. */
#pragma once

#include "protocol/datagram.h"
#include "rooms/room/room.h"

void admission_join(struct engine *engine, const struct inbound *datagram);
void admission_ping(struct engine *engine, const struct inbound *datagram);

/* The body of a PART_INPUTS. What cannot be taken now is not acknowledged, and so comes again. */
void inputs_receive(struct engine *engine, struct seat *seat, struct bytes part);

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

/* Probes the source of a connection's newest datagram, unless the seat is there already. */
void roaming_check(struct room *room, struct seat *seat, const struct peer *from);

void roaming_confirm(struct room *room, struct seat *seat, const struct peer *from, uint64_t token);
