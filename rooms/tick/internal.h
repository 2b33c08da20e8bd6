/* What advance.c calls in the other files of tick/. */
#pragma once

#include "rooms/room/room.h"

/* The job must be done before the frame is sent. */
struct digest_job seal_frame(struct room *room);

/* Polls each feature of an open room, and sets the timer for the first that needs it again. */
void housekeeping_run(struct room *room);
