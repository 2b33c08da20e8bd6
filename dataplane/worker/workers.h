/* The threads that run the workers, each pinned to its poll core. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "dataplane/worker/worker.h"

struct worker_thread {
	struct workers *workers;
	unsigned index;
	pthread_t id;
};

struct workers {
	const struct config *config;
	const struct fleet_keys *first_keys; /* only while starting */
	unsigned count, running;
	atomic_bool stopping;
	sem_t started;
	struct worker_thread threads[CORES_MAX];
	struct worker list[CORES_MAX];
	struct wakeup main_wakeup; /* only workers that may sleep signal it */
};

/* Returns once all poll. `workers` starts zeroed, and needs workers_close() even on failure. */
bool workers_start(struct workers *workers, const struct config *config, struct device *device,
		   uint64_t boot_id, const struct fleet_keys *keys, struct error *error);

void workers_wake(struct workers *workers);

/* Ends the threads. Their last reports can be read until workers_close(). */
void workers_stop(struct workers *workers);
void workers_close(struct workers *workers);
