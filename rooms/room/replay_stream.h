/* Sends a room's log to control, which stores it for the replay and for seats that are far behind.
 */
#pragma once

#include "rooms/room/room.h"

/* A write costs control much the same whatever its size. The reserved pages hold three batches. */
enum { REPLAY_BATCH_PAGES = 4 };

/* From `record` on, until control next connects. */
void replay_stream_start(struct room *room, uint32_t record);

/* Sends what is due. Returns when to call again. */
uint64_t replay_stream_poll(struct room *room);

void replay_stream_note_stored(struct room *room, const struct ipc_stored *stored);

bool replay_stream_is_done(const struct room *room);
