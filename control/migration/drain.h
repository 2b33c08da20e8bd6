/* Emptying this node: it takes no rooms, and hands over those that it has, a few at a time. */
#pragma once

#include "control/migration/source.h"

struct drain {
	const char *run_dir;
	const struct mirror *mirror;
	struct lease *lease;
	struct migration_source *source;

	bool on, starting;
	struct event *timer;
};

/* This node's rooms, by what keeps them. */
struct drain_progress {
	unsigned rooms, moving, nowhere, refused;
};

void drain_init(struct drain *drain, struct event_base *loop);
void drain_switch(struct drain *drain, bool on);

/* At each HELLO. A drain outlives a restart of control, and ends with its dataplane. */
void drain_recall(struct drain *drain);

struct drain_progress drain_progress(const struct drain *drain);
