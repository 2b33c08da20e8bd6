/* In a room with previews: passing a seat's inputs to the other actors before they are sealed. */
#pragma once

#include "rooms/room/room.h"

void previews_note_connection(struct room *room, struct seat *seat);
void previews_note_lead(struct room *room, struct seat *seat, uint16_t lead);

/* After a datagram's inputs have been taken. Does nothing unless some were new. */
void previews_send(struct room *room, struct seat *seat);
