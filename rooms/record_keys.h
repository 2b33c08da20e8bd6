/* The keys under which an encrypted room's records are shared. Each does nothing in other rooms. */
#pragma once

#include "rooms/room.h"

/* From the next frame on, under a key that only those still seated are told. */
void record_keys_change(struct room *room);

/* Tells the seat the key of `record`, which may be the next to be sealed, if it may see that far.
 */
void record_keys_tell(struct room *room, struct seat *seat, uint32_t record);
