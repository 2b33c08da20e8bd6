/* Sends a room's log to control, page by page, for the replay file. */
#pragma once

#include "rooms/room/room.h"

/* From `record` on, until control next connects. */
void replay_stream_start(struct room *room, uint32_t record);

/* Does not wait for the newest page to fill. */
void replay_stream_flush(struct room *room);

/* Sends what is due. Returns when to call again. */
uint64_t replay_stream_poll(struct room *room);

bool replay_stream_is_done(const struct room *room);
