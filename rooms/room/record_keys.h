/* The keys under which an encrypted room's records are shared. Each does nothing in other rooms. */
#pragma once

#include "rooms/room/room.h"

/* From the next frame on, under a key that only those still seated are sent. */
void record_keys_change(struct room *room);

/*
 * Sends the key of `record`, which may be the next to be sealed, and those of the records that
 * would share its datagram, as far as the seat may see.
 */
void record_keys_tell(struct room *room, struct seat *seat, uint32_t record);

/* The label of the key for the record that is being written. */
static inline uint32_t record_keys_use(struct room *room)
{
	struct record_keys *keys = &room->record_keys;
	keys->first_record = (uint32_t)min(keys->first_record, room->log.end_record);
	return keys->label;
}

void record_keys_send_changes(struct room *room, struct seat *seat, const struct span *span);

/* Before each FRAMES, so that a new key is repeated as often as its first record. */
static inline void record_keys_precede(struct room *room, struct seat *seat,
				       const struct span *span)
{
	if (room->encrypted && __builtin_expect(span->first <= room->record_keys.first_record, 0))
		record_keys_send_changes(room, seat, span);
}
