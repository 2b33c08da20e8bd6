/* The ROOM reports that describe a room and its seats to control. */
#pragma once

#include "rooms/room/room.h"

/* False if control could not be told now. */
bool report_room(const struct room *room, uint32_t request);

/* An open room as it would end if nobody came. */
bool report_empty_room(const struct room *room);

/* A ROOM that describes only this seat. */
void report_seat(const struct room *room, const struct seat *seat, uint32_t request);
void report_free_seats(const struct room *room);

/* Goes on with the answer to a SYNC, a few rooms at a time. */
void report_all_rooms(struct engine *engine);

/* The answer to a LIST_SEATS. */
void report_seat_list(struct engine *engine, uint32_t first_room, uint32_t request);
