/* A state room's entities, what each seat sees, and its host. All need `room->state_room`. */
#pragma once

#include "protocol/schema.h"
#include "rooms/room/seat.h"

/* Reserves its memory. `schema` is as schema_write() makes it. */
enum engine_error state_room_create(struct room *room, struct bytes schema);

/* Also for a room without one. */
void state_room_free(struct room *room);

/* The epoch in which the room last was empty. */
uint32_t state_room_era(const struct room *room);

/* Serves some seats. If `ticked`, all are due again. Returns when to go on, or NEVER. */
uint64_t state_room_serve(struct room *room, bool ticked);

/* Housekeeping: elects the host. Returns when it next needs a turn. */
uint64_t state_room_poll(struct room *room);

void state_room_note_connection(struct room *room, struct seat *seat);

/* The holder has left for good. */
void state_room_note_departure(struct room *room, struct seat *seat);

/* Fetches into the cache what the seat's next datagram is likely to need. */
void state_room_prefetch(const struct room *room, const struct seat *seat);

/* False leaves the edit unacknowledged, so that it comes again. */
bool state_room_take_edit(struct room *room, struct seat *seat, struct part *edit);
void state_room_take_held(struct room *room, struct seat *seat, struct reader *body, bool newest);

/* NULL if there is none. */
struct seat *state_room_host(const struct room *room);

/* The other held seats that see `sender`'s avatar, in order. Returns how many. */
unsigned state_room_list_near(const struct room *room, const struct seat *sender, uint16_t *seats);

/* Checkpoint parts, after the seats': the schema, and for a `handover` the entities too. */
void state_room_save(const struct room *room, struct writer *body, bool handover);

/* Takes any part of any room's checkpoint. False if it is a state room's part, and bad. */
bool state_room_load(struct room *room, struct part *part);
