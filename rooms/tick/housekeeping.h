/* All of a room's work that is rarer than a tick. */
#pragma once

#include "rooms/room/room.h"

/* Polls each feature of an open room, and sets the timer for the first that needs it again. */
void housekeeping_run(struct room *room);
