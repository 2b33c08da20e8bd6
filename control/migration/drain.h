/* Emptying this node: it takes no rooms, and hands over those that it has, many at once. */
#pragma once

#include "control/migration/source.h"

struct drain {
	const char *run_dir;
	const struct mirror *mirror;
	struct lease *lease;
	struct migration_source *source;

	bool on;
	/* The rooms that were due when the pass began. A pass walks the mirror only once. */
	struct room_ref *pass;
	size_t pass_capacity, pass_count, pass_next;
	struct event *timer;
};

/* This node's rooms, by what keeps them. */
struct drain_progress {
	unsigned rooms; /* those too that have left, while their history is yet to follow */
	unsigned nowhere, refused;
	unsigned moving;        /* or waiting for their first try */
	uint64_t history_bytes; /* sent to other nodes since control started */
};

void drain_init(struct drain *drain, struct event_base *loop);
void drain_switch(struct drain *drain, bool on);

/* At each HELLO. A drain outlives a restart of control, and ends with its dataplane. */
void drain_recall(struct drain *drain);

/* Whether rooms are moving. Unlike drain_progress(), it does not look at each. */
bool drain_is_busy(const struct drain *drain);

struct drain_progress drain_progress(const struct drain *drain);

/* Null unless it is on. */
json_t *drain_json(const struct drain *drain);
