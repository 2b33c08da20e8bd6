/* Sealing: all that has happened in a room since its last frame becomes the next. */
#pragma once

#include "rooms/room/room.h"

/* The job must be done before the frame is sent. */
struct digest_job seal_frame(struct room *room);
