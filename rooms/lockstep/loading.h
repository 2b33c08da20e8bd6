/* Games that load after they have joined: showing them who is there, and noting when they are
 * ready. */
#pragma once

#include "rooms/room/room.h"

/* Answers a ROSTER_WANTED. The client keeps asking, so nothing is remembered or repeated. */
void loading_tell_roster(struct room *room, struct seat *seat, unsigned first_index);

/* For a seat whose game is not behind. */
void loading_finish(struct room *room, struct seat *seat);
