/* Telling the players who ask for direct paths where the others are. */
#pragma once

#include "rooms/room/seat.h"

void introductions_answer(struct room *room, struct seat *seat);

/* Tells the others at once, so that a kick ends their paths to it. */
void introductions_note_departure(struct room *room, const struct seat *seat);
