#include "control/replay/disk.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "control/base/clock.h"
#include "control/base/memory.h"

enum { NICER_BY = 5 };

/* Waking a thread costs a fifth of what an append does, so it is worth waiting for a group. */
enum { GROUP_WAIT_MS = 20 };

STAILQ_HEAD(tasks, disk_task);

struct disk {
	pthread_t threads[DISK_THREADS_MAX];
	unsigned thread_count;
	int doorbell; /* tells the event loop of finished tasks */
	size_t queued_bytes;
	unsigned unannounced; /* tasks for which no thread has been woken */
	struct event *announce;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t wake;
	struct tasks waiting, finished;
	bool stopping;
};

/* Takes a task or a group. False once the disk is stopping and nothing waits. */
static bool take_next(struct disk *disk, struct tasks *taken)
{
	pthread_mutex_lock(&disk->lock);
	while (STAILQ_EMPTY(&disk->waiting) && !disk->stopping)
		pthread_cond_wait(&disk->wake, &disk->lock);
	struct disk_task *first = STAILQ_FIRST(&disk->waiting), *task = first;
	for (unsigned left = first && first->is_grouped ? DISK_GROUP_TASKS : 1;
	     left && task && task->work == first->work; left--) {
		STAILQ_REMOVE_HEAD(&disk->waiting, link);
		STAILQ_INSERT_TAIL(taken, task, link);
		task = STAILQ_FIRST(&disk->waiting);
	}
	pthread_mutex_unlock(&disk->lock);
	return first;
}

/* Empties `taken`. */
static void finish(struct disk *disk, struct tasks *taken)
{
	pthread_mutex_lock(&disk->lock);
	STAILQ_CONCAT(&disk->finished, taken);
	pthread_mutex_unlock(&disk->lock);
	eventfd_write(disk->doorbell, 1);
}

static void *run_tasks(void *context)
{
	struct disk *disk = context;
	/* Where cores are short, heartbeats and requests come first. Linux sets both by thread. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICER_BY);
	for (struct tasks taken = STAILQ_HEAD_INITIALIZER(taken); take_next(disk, &taken);) {
		STAILQ_FIRST(&taken)->work(STAILQ_FIRST(&taken));
		finish(disk, &taken);
	}
	return NULL;
}

static void on_doorbell(evutil_socket_t doorbell, short what, void *context)
{
	struct disk *disk = context;
	eventfd_t rings;
	(void)what;

	eventfd_read(doorbell, &rings);
	pthread_mutex_lock(&disk->lock);
	struct disk_task *next = STAILQ_FIRST(&disk->finished);
	STAILQ_INIT(&disk->finished);
	pthread_mutex_unlock(&disk->lock);

	for (struct disk_task *task; (task = next);) {
		next = STAILQ_NEXT(task, link);
		disk->queued_bytes -= task->size;
		if (task->done)
			task->done(task);
		free(task);
	}
}

static void announce(void *context)
{
	struct disk *disk = context;
	disk->unannounced = 0;
	evtimer_del(disk->announce);
	pthread_cond_signal(&disk->wake);
}

struct disk *disk_new(struct event_base *loop, unsigned thread_count, struct error *error)
{
	assert(thread_count <= DISK_THREADS_MAX);
	struct disk *disk = allocate_zeroed(sizeof *disk);
	STAILQ_INIT(&disk->waiting);
	STAILQ_INIT(&disk->finished);
	pthread_mutex_init(&disk->lock, NULL);
	pthread_cond_init(&disk->wake, NULL);

	disk->doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	int cause = disk->doorbell < 0 ? errno : 0;
	while (!cause && disk->thread_count < thread_count) {
		cause = pthread_create(&disk->threads[disk->thread_count], NULL, run_tasks, disk);
		disk->thread_count += !cause;
	}
	if (cause) {
		fail(error, "cannot start a thread that writes replays: %s", strerror(cause));
		disk_stop(disk, monotonic_ms() + MS_PER_S);
		free(disk);
		return NULL;
	}
	disk->announce = timer_new(loop, announce, disk);
	event_add(must(event_new(loop, disk->doorbell, EV_READ | EV_PERSIST, on_doorbell, disk)),
		  NULL);
	return disk;
}

void disk_stop(struct disk *disk, uint64_t deadline_ms)
{
	enum { NS_PER_MS = 1000000 };
	struct timespec deadline = {(time_t)(deadline_ms / MS_PER_S),
				    (long)(deadline_ms % MS_PER_S) * NS_PER_MS};
	pthread_mutex_lock(&disk->lock);
	disk->stopping = true;
	pthread_cond_broadcast(&disk->wake);
	pthread_mutex_unlock(&disk->lock);

	for (unsigned i = 0; i < disk->thread_count; i++)
		pthread_clockjoin_np(disk->threads[i], NULL, CLOCK_MONOTONIC, &deadline);
}

void disk_submit(struct disk *disk, struct disk_task *task)
{
	bool is_grouped = task->is_grouped;
	disk->queued_bytes += task->size;
	pthread_mutex_lock(&disk->lock);
	assert(!disk->stopping);
	STAILQ_INSERT_TAIL(&disk->waiting, task, link);
	pthread_mutex_unlock(&disk->lock);
	if (!is_grouped || ++disk->unannounced == DISK_GROUP_TASKS)
		announce(disk);
	else if (disk->unannounced == 1)
		timer_set(disk->announce, GROUP_WAIT_MS);
}

size_t disk_queued_bytes(const struct disk *disk)
{
	return disk->queued_bytes;
}

bool disk_is_behind(const struct disk *disk)
{
	return disk->queued_bytes >= DISK_BEHIND_BYTES;
}
