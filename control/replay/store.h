/*
 * The folder of replays: where a match's files go, and which are deleted. A match's files share a
 * prefix. Any thread may use a store.
 */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "protocol/ipc.h"
#include "protocol/replay.h"

#define REPLAY_SUFFIX ".replay"
#define MOVED_SUFFIX ".moved"
#define DESYNC_SUFFIX ".desync"

/* These are needed only while the match lasts, and do not count as replays. */
#define TEMPORARY_SUFFIX ".tmp"
#define HISTORY_SUFFIX TEMPORARY_SUFFIX "-history"
#define BACKFILL_SUFFIX TEMPORARY_SUFFIX "-backfill"
#define FETCHED_SUFFIX TEMPORARY_SUFFIX "-fetched"
#define MERGED_SUFFIX TEMPORARY_SUFFIX "-merged"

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
	_Atomic uint64_t used_bytes;   /* at the last sweep, plus all written since */
	pthread_mutex_t lock;
	void *in_use; /* a search tree of prefixes, under the lock */
};

struct file_prefix file_prefix_of(const struct room_identity *identity);
struct path store_path(const struct store *store, const struct file_prefix *prefix,
		       const char *suffix);

/* Opens or creates a file, and its folders if need be. Sets errno on failure. */
int store_open(const struct path *path, int flags);
FILE *store_open_stream(const struct path *path, int flags, const char *mode);

/* Deletes its folder too, if that is then empty. */
bool store_delete(const char *path);

/* Returns 0 or an errno. */
int store_write(int file, struct bytes data, off_t offset);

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

/* Deletes what is too old, then the oldest while there is too much, and what crashes have left. */
struct sweep_result store_sweep(struct store *store, time_t now);
