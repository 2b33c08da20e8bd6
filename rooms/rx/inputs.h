/* Accepting a seat's inputs: each once, in order, within a budget. Late ones are handled here. */
#pragma once

#include "rooms/room/room.h"

/* The body of a PART_INPUTS. What cannot be taken now is not acknowledged, and so comes again. */
void inputs_receive(struct engine *engine, struct seat *seat, struct bytes part);
