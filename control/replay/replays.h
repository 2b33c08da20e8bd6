/* What all of a node's room files share: the writers, the folder, its upkeep and the counts. */
#pragma once

#include "control/base/json.h"
#include "control/replay/disk.h"
#include "control/replay/segment.h"
#include "control/replay/store.h"
#include "control/replay/wall_clock.h"
#include "control/rooms/mirror.h"

/* One thread. A room's files have one writer, so the work on them is done in order. */
struct file_writer {
	struct disk *disk;
	struct codec *codec;
};

struct replays {
	struct event_base *loop;
	const struct config *config;
	const struct mirror *mirror;
	struct wall_clock wall_clock;
	struct file_writer writers[REPLAY_WRITERS_MAX];
	struct disk
		*sync_disk; /* so that no write waits for a sync or a sweep, and syncs overlap */
	struct store store;

	/* Told of a room that cannot go on until a former owner's history has come. */
	void (*history_awaited)(struct local_room *room);

	uint64_t complete, incomplete; /* matches that have ended */
	uint64_t write_errors, overruns, files_deleted;
	int last_error; /* of the latest write; 0 once one succeeds */
	uint64_t logged_ms, swept_ms, sweep_took_ms;
	bool sweeping;
};

struct replays *replays_new(struct event_base *loop, const struct config *config,
			    const struct mirror *mirror, struct error *error);
void replays_stop(struct replays *replays);

const struct file_writer *replays_writer(const struct replays *replays,
					 const uint8_t instance[INSTANCE_BYTES]);

/* On the event loop, after each write: its errno or 0. */
void replays_note_write(struct replays *replays, int error);

json_t *replays_json(const struct replays *replays);
