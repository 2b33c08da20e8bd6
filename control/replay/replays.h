/* What all of a node's replays share: the disk, the folder, its upkeep and the counts. */
#pragma once

#include "control/base/json.h"
#include "control/replay/disk.h"
#include "control/replay/store.h"
#include "control/replay/wall_clock.h"
#include "control/rooms/mirror.h"

struct replays {
	struct event_base *loop;
	const struct config *config;
	const struct mirror *mirror;
	struct wall_clock wall_clock;
	struct disk *disk;
	struct disk *sync_disk; /* so that no write waits for a sync, and syncs can overlap */
	struct store store;

	uint64_t complete, incomplete; /* matches that have ended */
	uint64_t write_errors, overruns, files_deleted;
	uint64_t used_bytes; /* the store's, as last heard */
	int last_error;      /* of the latest write; 0 once one succeeds */
	uint64_t logged_ms, swept_ms;
	bool sweeping;
};

struct replays *replays_new(struct event_base *loop, const struct config *config,
			    const struct mirror *mirror, struct error *error);
void replays_stop(struct replays *replays);

/* On the event loop, after each write: its errno or 0, and the store's size at that time. */
void replays_note_write(struct replays *replays, int error, uint64_t used_bytes);

/*
 * Renames what this node has recorded of a match that went on elsewhere, or anew, after `epoch`.
 * It is kept, since it may have a start that the room's history has let go.
 */
void replays_set_aside(struct replays *replays, const struct room_identity *identity,
		       uint32_t epoch);

json_t *replays_json(const struct replays *replays);
