/* A poll core: one queue, one engine, and the rings to and from the main thread. */
#pragma once

#include "dataplane/base/device.h"

struct core {
	struct queue *queue;
	struct engine *engine;
	unsigned index;
	uint64_t boot_id;
	bool has_news; /* it has used a ring since it last woke the main thread */
	/* From while control was away. They go ahead of the first report to the next. */
	struct byte_ring deferred_events;

	/* Shared with the main thread. */
	atomic_bool control_listens;
	_Atomic(struct fleet_keys *) new_keys;
	_Atomic(struct sniffer *) sniffer; /* set there, and cleared by the core when it is done */
	struct byte_ring commands, reports;
};

/* `core` starts zeroed, and needs core_close() even if this fails. */
bool core_open(struct core *core, struct queue *queue, struct error *error);
void core_close(struct core *core);

/* Any thread may offer keys; the core takes them at its next turn. False without memory. */
bool core_offer_keys(struct core *core, const struct fleet_keys *keys);

/* The rest is for the core's own thread. */

bool core_start_engine(struct core *core, unsigned index, const struct config *config,
		       const struct fleet_keys *keys, uint64_t now_us);

/* One turn of the poll loop. False if there was nothing to do. */
bool core_turn(struct core *core, uint64_t now_us);

/* Says goodbye to the players and frees the engine. */
void core_stop_engine(struct core *core, uint64_t now_us);
