#include "dataplane/worker/workers.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "dataplane/base/clock.h"

enum {
	SLEEP_US_MAX = 100 * US_PER_MS,
	/* For a queue that cannot say when a packet arrives. */
	NAP_US = 500,
	TIMER_SLACK_NS = 1000,
};

/* A packet socket reports a link that went down until someone reads the error. */
static void clear_error(int descriptor)
{
	int error;
	socklen_t size = sizeof error;
	getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size);
}

static void sleep_until_needed(struct core *core, uint64_t now_us)
{
	struct queue *queue = core->queue;
	uint64_t deadline_us = engine_deadline(core->engine);
	if (deadline_us <= now_us)
		return;
	uint64_t timeout_us = queue->descriptor_count ? SLEEP_US_MAX : NAP_US;
	if (timeout_us > deadline_us - now_us)
		timeout_us = deadline_us - now_us;

	struct pollfd watched[1 + QUEUE_DESCRIPTORS_MAX];
	for (unsigned i = 0; i < queue->descriptor_count; i++)
		watched[1 + i] = (struct pollfd){.fd = queue->descriptors[i], .events = POLLIN};
	doorbell_wait(&queue->doorbell, watched, 1 + queue->descriptor_count, timeout_us);

	for (unsigned i = 1; i <= queue->descriptor_count; i++)
		if (watched[i].revents & (POLLERR | POLLHUP | POLLNVAL)) {
			clear_error(watched[i].fd);
			/* The error lasts if the interface is gone: don't spin on it. */
			doorbell_wait(&queue->doorbell, watched, 1, NAP_US);
		}
}

static void poll_until_stopped(struct crew *crew, struct core *core)
{
	bool may_sleep = crew->config->dataplane.idle_sleep;
	uint64_t now_us = clock_now_us();
	while (!atomic_load_explicit(&crew->stopping, memory_order_relaxed)) {
		bool worked = core_turn(core, now_us);
		if (may_sleep && core->has_news) {
			core->has_news = false;
			doorbell_ring(&crew->main_doorbell);
		}
		if (may_sleep && !worked)
			sleep_until_needed(core, now_us);

		uint64_t began_us = now_us;
		now_us = clock_now_us();
		if (worked)
			core->queue->counters.busy_us += now_us - began_us;
	}
}

static void *run_core(void *argument)
{
	const struct core_thread *thread = argument;
	struct crew *crew = thread->crew;
	struct core *core = &crew->cores[thread->index];

	char name[16];
	snprintf(name, sizeof name, "poll-%u", thread->index);
	pthread_setname_np(pthread_self(), name);
	prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
	if (core->queue->ops->adopt_thread)
		core->queue->ops->adopt_thread(core->queue);

	bool ready = core_start_engine(core, thread->index, crew->config, crew->first_keys,
				       clock_now_us());
	sem_post(&crew->started);
	if (ready) {
		poll_until_stopped(crew, core);
		core_stop_engine(core, clock_now_us());
	}
	return NULL;
}

static int start_pinned(struct core_thread *thread, unsigned cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
	int status = pthread_create(&thread->id, &attributes, run_core, thread);
	pthread_attr_destroy(&attributes);
	return status;
}

static bool start_core(struct crew *crew, unsigned index, struct error *error)
{
	unsigned cpu = crew->config->dataplane.cores.cpus[index];
	crew->threads[index] = (struct core_thread){.crew = crew, .index = index};
	int status = start_pinned(&crew->threads[index], cpu);
	if (status)
		return config_fail(crew->config, CONFIG_dataplane_cores, error,
				   "cannot run on core %u: %s; name cores that this "
				   "process's cpuset allows",
				   cpu, strerror(status));
	crew->running++;
	while (sem_wait(&crew->started))
		continue;
	if (!crew->cores[index].engine)
		return fail(error,
			    "core %u: not enough memory for its rooms; lower max_rooms, "
			    "max_players or history_mb",
			    cpu);
	return true;
}

/* The main thread keeps off the poll cores, unless there are no others. */
static void step_aside(const struct config *config)
{
	cpu_set_t cpus;
	if (sched_getaffinity(0, sizeof cpus, &cpus))
		return;
	for (unsigned i = 0; i < config->dataplane.cores.count; i++)
		CPU_CLR(config->dataplane.cores.cpus[i], &cpus);
	if (CPU_COUNT(&cpus))
		sched_setaffinity(0, sizeof cpus, &cpus);
}

bool crew_start(struct crew *crew, const struct config *config, struct device *device,
		uint64_t boot_id, const struct fleet_keys *keys, struct error *error)
{
	crew->config = config;
	crew->first_keys = keys;
	crew->count = config->dataplane.cores.count;
	sem_init(&crew->started, 0, 0);
	if (!doorbell_open(&crew->main_doorbell, error))
		return false;
	/* All are opened before any runs, since one core can ring another's doorbell. */
	for (unsigned i = 0; i < crew->count; i++) {
		crew->cores[i].boot_id = boot_id;
		if (!core_open(&crew->cores[i], device->queues[i], error))
			return false;
	}
	for (unsigned i = 0; i < crew->count; i++)
		if (!start_core(crew, i, error))
			return false;
	step_aside(config);
	return true;
}

void crew_stop(struct crew *crew)
{
	atomic_store(&crew->stopping, true);
	for (unsigned i = 0; i < crew->running; i++)
		doorbell_ring(&crew->cores[i].queue->doorbell);
	for (unsigned i = 0; i < crew->running; i++)
		pthread_join(crew->threads[i].id, NULL);
	crew->running = 0;
}

void crew_close(struct crew *crew)
{
	crew_stop(crew);
	for (unsigned i = 0; i < crew->count; i++)
		core_close(&crew->cores[i]);
	doorbell_close(&crew->main_doorbell);
	sem_destroy(&crew->started);
}
