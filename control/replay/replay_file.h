/*
 * One room's file, on its writer's thread. Between calls it holds no descriptor, since a hundred
 * thousand rooms may be open. Calls return 0 or an errno.
 *
 * A room without a replay has a history file instead. That has the same layout, but its records
 * stay encrypted, and it is deleted with the room.
 */
#pragma once

#include "control/replay/segment.h"
#include "control/replay/store.h"

/* How far a file has been written. */
struct file_state {
	uint64_t inode;
	uint64_t size; /* of its whole blocks; 0 until there is a file */
	struct replay_progress progress;
};

/*
 * What a file has in its last, partly filled page. An append writes that again, or a kernel that no
 * longer caches the page would first read it from the disk.
 */
struct file_tail {
	size_t size;   /* less, if the rest is not known */
	uint8_t *data; /* from the first write, so that a restarted control serves sooner */
};

struct segment_index {
	struct segment_ref *marks; /* one for each stretch of the file */
	size_t count;
	off_t end; /* of what it covers */
};

struct replay_file {
	struct store *store;
	struct codec *codec;
	struct file_prefix prefix;
	struct replay_header header;
	uint8_t secret[KEY_BYTES];
	bool is_replay;
	uint32_t epoch, first_record; /* of this run */
	uint64_t size_max;            /* of a history file, which then starts afresh */

	struct file_state state;
	struct file_tail tail;
	int error;                   /* of a write; it fails all writes until a resume */
	struct replay_span backfill; /* its start is that of what waits for a merge, if any does */
	struct segment_index index;  /* history_reader.c */
};

/* Fills in what follows from the room's identity. */
void replay_file_identify(struct replay_file *file, const struct room_identity *identity,
			  uint32_t tick_hz);

struct path replay_file_path(const struct replay_file *file);

/*
 * Finds where the file ends, reading on from `state` if that is still true of it. Cuts off a torn
 * block, and checks that the disk has space.
 */
int replay_file_resume(struct replay_file *file);

struct file_append {
	struct replay_file *file;
	struct history_block block;
};

/*
 * Skips the records that a file has. A jump forward leaves a gap. The files share a codec, and each
 * is left with its `error`. Many at once cost less, since their checksums share vectors.
 */
void replay_files_append(const struct file_append *appends, unsigned count);

int replay_file_end(struct replay_file *file, const struct replay_end *end);

/*
 * Records from before this run wait for a merge in two files of their own. The players' are merged
 * as soon as they close the file's last gap.
 */
int replay_file_add_backfill(struct replay_file *file, struct history_block block);
int replay_file_add_fetched(struct replay_file *file, uint64_t offset, struct bytes chunk);

/* Of a former owner's file, only a whole one should be merged. */
int replay_file_merge(struct replay_file *file, bool with_fetched);

/* Deletes the room's other files. A history file is kept if another node may still fetch it. */
void replay_file_close(struct replay_file *file, bool keeps_history);
