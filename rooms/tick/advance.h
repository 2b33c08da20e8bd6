/* The way out: rooms whose time has come are sealed, hashed together, and fanned out. */
#pragma once

#include "rooms/room/room.h"

/* Serves a short burst of the rooms that are due, and says whether there were any. */
bool advance_rooms(struct engine *engine);
