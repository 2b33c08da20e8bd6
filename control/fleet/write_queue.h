/*
 * Events on their way to Redis, in batches. They and the idempotency records are kept for
 * a while after that, so that they can be written again if Redis loses them.
 */
#pragma once

#include "control/fleet/lease.h"

enum queue_class {
	QUEUE_ORDINARY, /* dropped, and counted, while the queue is full */
	/* Never dropped. A ticket yields only a few, and none is given out while Redis is away. */
	QUEUE_ESSENTIAL,
	QUEUE_PROVOKED, /* players can cause it at will, so it has a share of its own */
	QUEUE_REPLY,    /* an idempotency record */
	QUEUE_CLASS_COUNT,
};

/* The oldest first. Zeroed, it is empty. */
struct write_list {
	struct queued_write *first, *last;
	size_t bytes;
	unsigned count, counts[QUEUE_CLASS_COUNT];
};

struct write_queue {
	struct mirror *mirror;
	struct redis_session *redis;
	const struct lease *lease;

	/* A write passes through these in turn. Only essential ones get to the last. */
	struct write_list waiting, sent, recent, old;
	uint64_t published, dropped;
};

/* Takes `event`. `closed`, unless it is NULL, is released once Redis has the event. */
void write_queue_add_event(struct write_queue *queue, json_t *event, enum queue_class class,
			   struct local_room *closed);

/* For a record that the script with this serial number stores. */
void write_queue_keep_reply(struct write_queue *queue, const char *key, const char *record,
			    uint64_t serial);

/* Likewise for the `closed` of a room that the script has given up, in the script's own words. */
void write_queue_keep_loss(struct write_queue *queue, const char *event, const char *instance,
			   uint32_t epoch, uint64_t serial);

/* After each heartbeat: writes again what Redis has lost, and forgets what is old. */
void write_queue_review(struct write_queue *queue, const struct heartbeat *heartbeat);

/* The events' counts. */
json_t *write_queue_json(const struct write_queue *queue);
