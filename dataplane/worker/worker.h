/* What one poll core runs: a queue, an engine, and the rings to and from the main thread. */
#pragma once

#include "dataplane/base/device.h"

struct worker {
	struct queue *queue;
	struct engine *engine;
	unsigned index;
	uint64_t boot_id;
	bool must_wake_main; /* it has used a ring since it last woke the main thread */
	/* From while control was away. They go ahead of the first report to the next. */
	struct byte_ring deferred_events;

	/* Shared with the main thread. */
	atomic_bool control_listens;
	_Atomic(struct fleet_keys *) new_keys;
	_Atomic(struct capture *)
		capture; /* set there, and cleared by the worker when it is done */
	struct byte_ring commands, reports;
};

/* `worker` starts zeroed, and needs worker_close() even if this fails. */
bool worker_open(struct worker *worker, struct queue *queue, struct error *error);
void worker_close(struct worker *worker);

/* Any thread may offer keys; the worker takes them at its next turn. False without memory. */
bool worker_offer_keys(struct worker *worker, const struct fleet_keys *keys);

/* The rest is for the worker's own thread. */

bool worker_start_engine(struct worker *worker, unsigned index, const struct config *config,
			 const struct fleet_keys *keys, uint64_t now_us);

/* One turn of the poll loop. False if there was nothing to do. */
bool worker_poll(struct worker *worker, uint64_t now_us);

/* Says goodbye to the players and frees the engine. */
void worker_stop_engine(struct worker *worker, uint64_t now_us);
