/*
 * Follows one room's stream into its file. It buffers nothing: when the disk fails or falls behind,
 * it lets records pass, and later has the dataplane send them again from memory.
 *
 * All but recorder_finish() do nothing for a room without a file, whose recorder is NULL.
 */
#pragma once

#include "control/replay/replays.h"

typedef void recorder_finished(void *context, struct local_room *room);

/* Expects the stream of a new run. For an older one, call recorder_resume() next. */
void recorder_start(struct replays *replays, struct local_room *room,
		    const struct ipc_room *report);
void recorder_stop(struct local_room *room);

/* Stops, and keeps recorder_json() as the `replay.summary` of a room that has started. */
void recorder_orphan(struct local_room *room);

/* Takes a history block. False if it is malformed. */
bool recorder_take(struct recorder *recorder, struct bytes encoded);

/* When the dataplane's socket closes, and when the room is reported over a new one. */
void recorder_suspend(struct recorder *recorder);
void recorder_resume(struct recorder *recorder);

/*
 * For a room that has closed or moved. Calls `finished` once the file has all that it can get, and
 * never inside this call. A closed room's replay is then ended and synced.
 */
void recorder_finish(struct recorder *recorder, const struct ipc_room *last_report,
		     recorder_finished *finished, void *context);

/* Where the replay is and what it lacks; null if there is none, and none was due. */
json_t *recorder_json(const struct recorder *recorder);

/* For the room's record in Redis: an orphan's summary, another room's path, or NULL. */
json_t *recorder_record_json(const struct local_room *room);
