/* Threads that do file work, so that a slow disk never holds up the event loop. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "common/error.h"
#include "protocol/cursor.h"

/* Embed it first in a struct from malloc(), which the disk frees after `done`. */
struct disk_task {
	void (*work)(struct disk_task *task); /* on one of the disk's threads */
	void (*done)(struct disk_task *task); /* then on the event loop; may be NULL */
	size_t size;                          /* of the whole struct */
	/*
	 * It may wait some milliseconds for others with the same `work`. That is then called for
	 * the first alone, and `link` leads to the rest.
	 */
	bool is_grouped;
	STAILQ_ENTRY(disk_task) link;
};

struct disk;

enum { DISK_THREADS_MAX = 8, DISK_GROUP_TASKS = 32, DISK_BEHIND_BYTES = 64 << 20 };

/* With one thread, tasks are done in order. */
struct disk *disk_new(struct event_base *loop, unsigned thread_count, struct error *error);

/* Waits for the queue to empty, by the monotonic clock. No more tasks may follow. */
void disk_stop(struct disk *disk, uint64_t deadline_ms);

void disk_submit(struct disk *disk, struct disk_task *task);

size_t disk_queued_bytes(const struct disk *disk);

/* While it is, callers must hold bulk data back. */
bool disk_is_behind(const struct disk *disk);
