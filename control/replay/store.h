/*
 * The folder of replays: where a match's files go, and which are deleted. A match's files share a
 * prefix. Only the disk's thread may call what takes a store that is not const.
 */
#pragma once

#include <limits.h>
#include <time.h>

#include "protocol/ipc.h"
#include "protocol/replay.h"

#define REPLAY_SUFFIX ".replay"
#define MOVED_SUFFIX ".moved"
#define DESYNC_SUFFIX ".desync"

enum { FILE_PREFIX_BYTES = 96 };

/* "2026-12-25/093803-m42-0123456789abcdef". It has no dot, and nothing unsafe from the name. */
struct file_prefix {
	char text[FILE_PREFIX_BYTES];
};

struct path {
	char text[PATH_MAX];
};

struct store {
	char *root;
	uint64_t max_bytes, max_age_s; /* 0: no limit */
	uint64_t used_bytes;           /* at the last sweep, plus all written since */
	void *in_use;                  /* a search tree of prefixes */
	ZSTD_CCtx *zstd;
};

struct file_prefix file_prefix_of(const struct room_identity *identity);
struct path store_path(const struct store *store, const struct file_prefix *prefix,
		       const char *suffix);

/* Opens or creates a file, and its folders if need be. Sets errno on failure. */
int store_open(const struct path *path, int flags);

/* Returns 0 or an errno. */
int store_write(struct store *store, int file, struct bytes data, off_t offset);

/* Puts a file and its name on the disk, from any thread. Returns 0 or an errno. */
int store_sync(const struct path *path);

/* Keeps sweeps off a match's files. `prefix` must stay where it is until it is let go. */
void store_hold(struct store *store, const struct file_prefix *prefix);
void store_release(struct store *store, const struct file_prefix *prefix);

struct deletions {
	unsigned files;
	uint64_t bytes;
	time_t newest; /* when the newest of them was last written */
};

struct sweep_result {
	struct deletions for_age, for_space;
};

/* Deletes what is too old, then the oldest while there is too much. */
struct sweep_result store_sweep(struct store *store, time_t now);
