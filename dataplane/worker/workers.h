/* The poll cores of one dataplane, each on a pinned thread that runs the poll loop. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "dataplane/worker/worker.h"

struct core_thread {
	struct crew *crew;
	unsigned index;
	pthread_t id;
};

struct crew {
	const struct config *config;
	const struct fleet_keys *first_keys; /* only while starting */
	unsigned count, running;
	atomic_bool stopping;
	sem_t started;
	struct core_thread threads[CORES_MAX];
	struct core cores[CORES_MAX];
	struct doorbell main_doorbell; /* only cores that may sleep ring it */
};

/* Returns when every core polls. `crew` starts zeroed, and needs crew_close() even on failure. */
bool crew_start(struct crew *crew, const struct config *config, struct device *device,
		uint64_t boot_id, const struct fleet_keys *keys, struct error *error);

/* Ends the threads. Their last reports can be read until crew_close(). */
void crew_stop(struct crew *crew);
void crew_close(struct crew *crew);
