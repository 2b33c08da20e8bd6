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

/* Waking a thread costs a fifth of what an append does, so tasks that can wait go in groups. */
enum { GROUP_TASKS = 32, GROUP_WAIT_MS = 20 };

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
	unsigned unreported; /* finished tasks for which the doorbell has not rung */
	bool stopping;
};

/* NULL once the disk is stopping and nothing waits. */
static struct disk_task *take_next(struct disk *disk)
{
	pthread_mutex_lock(&disk->lock);
	while (STAILQ_EMPTY(&disk->waiting) && !disk->stopping)
		pthread_cond_wait(&disk->wake, &disk->lock);
	struct disk_task *task = STAILQ_FIRST(&disk->waiting);
	if (task)
		STAILQ_REMOVE_HEAD(&disk->waiting, link);
	pthread_mutex_unlock(&disk->lock);
	return task;
}

static void finish(struct disk *disk, struct disk_task *task)
{
	pthread_mutex_lock(&disk->lock);
	bool rings = !task->can_wait || STAILQ_EMPTY(&disk->waiting) ||
		     disk->unreported + 1 == GROUP_TASKS;
	disk->unreported = rings ? 0 : disk->unreported + 1;
	STAILQ_INSERT_TAIL(&disk->finished, task, link);
	pthread_mutex_unlock(&disk->lock);
	if (rings)
		eventfd_write(disk->doorbell, 1);
}

static void *run_tasks(void *context)
{
	struct disk *disk = context;
	/* Where cores are short, heartbeats and requests come first. Linux sets both by thread. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICER_BY);
	for (struct disk_task *task; (task = take_next(disk));) {
		task->work(task);
		finish(disk, task);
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
	bool can_wait = task->can_wait;
	disk->queued_bytes += task->size;
	pthread_mutex_lock(&disk->lock);
	assert(!disk->stopping);
	STAILQ_INSERT_TAIL(&disk->waiting, task, link);
	pthread_mutex_unlock(&disk->lock);
	if (!can_wait || ++disk->unannounced == GROUP_TASKS)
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
