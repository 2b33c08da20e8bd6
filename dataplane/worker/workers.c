#include "dataplane/worker/workers.h"

#include <assert.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "dataplane/base/clock.h"
#include "dataplane/base/memory_policy.h"

enum {
	SLEEP_US_MAX = 100 * US_PER_MS,
	/* For a queue that cannot say when a packet arrives. */
	SHORT_SLEEP_US = 500,
	/* A busy worker wakes the main thread no more often, since that may take its CPU. */
	BUSY_WAKE_US = 2 * US_PER_MS,
	TIMER_SLACK_NS = 1000,
};

static void sleep_until_needed(struct worker *worker, uint64_t now_us)
{
	struct queue *queue = worker->queue;
	uint64_t deadline_us = engine_deadline(worker->engine);
	if (deadline_us <= now_us)
		return;
	uint64_t timeout_us = queue->descriptor_count ? SLEEP_US_MAX : SHORT_SLEEP_US;
	if (timeout_us > deadline_us - now_us)
		timeout_us = deadline_us - now_us;

	struct pollfd watched[1 + QUEUE_DESCRIPTORS_MAX];
	for (unsigned i = 0; i < queue->descriptor_count; i++)
		watched[1 + i] = (struct pollfd){.fd = queue->descriptors[i], .events = POLLIN};
	wakeup_wait(&queue->wakeup, watched, 1 + queue->descriptor_count, timeout_us);

	for (unsigned i = 1; i <= queue->descriptor_count; i++)
		if (watched[i].revents & (POLLERR | POLLHUP | POLLNVAL)) {
			/* A packet socket reports a link that went down until the error is read. */
			int error;
			getsockopt(watched[i].fd, SOL_SOCKET, SO_ERROR, &error,
				   &(socklen_t){sizeof error});
			/* The error lasts if the interface is gone: don't spin on it. */
			wakeup_wait(&queue->wakeup, watched, 1, SHORT_SLEEP_US);
		}
}

static void poll_until_stopped(struct workers *workers, struct worker *worker)
{
	bool may_sleep = workers->config->dataplane.idle_sleep;
	uint64_t now_us = clock_now_us(), woke_main_us = 0;
	while (!atomic_load_explicit(&workers->stopping, memory_order_relaxed)) {
		bool worked = worker_poll(worker, now_us);
		if (may_sleep && worker->must_wake_main &&
		    (!worked || now_us - woke_main_us >= BUSY_WAKE_US)) {
			worker->must_wake_main = false;
			woke_main_us = now_us;
			wakeup_signal(&workers->main_wakeup);
		}
		if (may_sleep && !worked)
			sleep_until_needed(worker, now_us);

		uint64_t began_us = now_us;
		now_us = clock_now_us();
		if (worked)
			worker->queue->counters.busy_us += now_us - began_us;
	}
}

static void *run_worker(void *argument)
{
	const struct worker_thread *thread = argument;
	struct workers *workers = thread->workers;
	struct worker *worker = &workers->list[thread->index];

	char name[16];
	snprintf(name, sizeof name, "poll-%u", thread->index);
	pthread_setname_np(pthread_self(), name);
	prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
	if (worker->queue->ops->adopt_thread)
		worker->queue->ops->adopt_thread(worker->queue);

	bool ready = worker_start_engine(worker, thread->index, workers->config,
					 workers->first_keys, clock_now_us());
	sem_post(&workers->started);
	if (ready) {
		poll_until_stopped(workers, worker);
		worker_stop_engine(worker, clock_now_us());
	}
	return NULL;
}

static int start_pinned(struct worker_thread *thread, unsigned cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
	int status = pthread_create(&thread->id, &attributes, run_worker, thread);
	pthread_attr_destroy(&attributes);
	return status;
}

static bool start_worker(struct workers *workers, unsigned index, struct error *error)
{
	unsigned cpu = workers->config->dataplane.cores.cpus[index];
	workers->threads[index] = (struct worker_thread){.workers = workers, .index = index};
	int status = start_pinned(&workers->threads[index], cpu);
	if (status)
		return config_fail(workers->config, CONFIG_dataplane_cores, error,
				   "cannot run on core %u: %s; name cores that this "
				   "process's cpuset allows",
				   cpu, strerror(status));
	workers->running++;
	while (sem_wait(&workers->started))
		continue;
	if (!workers->list[index].engine)
		return fail(error,
			    "core %u: not enough memory for its rooms; lower max_rooms, "
			    "max_players or history_mb",
			    cpu);
	return true;
}

/* The main thread keeps off the poll cores, unless there are no others. */
static void pin_main_thread(const struct config *config)
{
	cpu_set_t cpus;
	if (sched_getaffinity(0, sizeof cpus, &cpus))
		return;
	for (unsigned i = 0; i < config->dataplane.cores.count; i++)
		CPU_CLR(config->dataplane.cores.cpus[i], &cpus);
	if (CPU_COUNT(&cpus))
		sched_setaffinity(0, sizeof cpus, &cpus);
}

bool workers_start(struct workers *workers, const struct config *config, struct device *device,
		   uint64_t boot_id, const struct fleet_keys *keys, struct error *error)
{
	workers->config = config;
	workers->first_keys = keys;
	workers->count = config->dataplane.cores.count;
	assert(workers->count >= 1 && workers->count <= CORES_MAX && !workers->running);
	sem_init(&workers->started, 0, 0);
	if (!wakeup_open(&workers->main_wakeup, error))
		return false;
	/* All are opened before any runs, since one worker can wake another. */
	for (unsigned i = 0; i < workers->count; i++) {
		workers->list[i].boot_id = boot_id;
		memory_policy_near(config->dataplane.cores.cpus[i]);
		if (!worker_open(&workers->list[i], device->queues[i], error))
			return false;
	}
	memory_policy_local();
	for (unsigned i = 0; i < workers->count; i++)
		if (!start_worker(workers, i, error))
			return false;
	pin_main_thread(config);
	return true;
}

void workers_wake(struct workers *workers)
{
	for (unsigned i = 0; i < workers->running; i++)
		wakeup_signal(&workers->list[i].queue->wakeup);
}

void workers_stop(struct workers *workers)
{
	atomic_store(&workers->stopping, true);
	workers_wake(workers);
	for (unsigned i = 0; i < workers->running; i++)
		pthread_join(workers->threads[i].id, NULL);
	workers->running = 0;
}

void workers_close(struct workers *workers)
{
	workers_stop(workers);
	for (unsigned i = 0; i < workers->count; i++)
		worker_close(&workers->list[i]);
	wakeup_close(&workers->main_wakeup);
	sem_destroy(&workers->started);
}
