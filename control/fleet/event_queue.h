/* Events on their way to Redis. Each is kept, and sent again, until Redis has taken it. */
#pragma once

#include "control/fleet/lease.h"

enum queue_class {
	QUEUE_ORDINARY, /* dropped, and counted, while the queue is full */
	/* Never dropped. A ticket yields only a few, and none is given out while Redis is away. */
	QUEUE_ESSENTIAL,
	QUEUE_PROVOKED, /* players can cause it at will, so it has a share of its own */
};

struct event_queue {
	struct mirror *mirror;
	struct redis_session *redis;
	const struct lease *lease;

	STAILQ_HEAD(, queued_event) events;
	uint64_t waiting, published, dropped;
	uint64_t provoked; /* among those that wait */
};

/* Takes `event`. `closed`, unless it is NULL, is released once Redis has the event. */
void event_queue_add(struct event_queue *queue, json_t *event, enum queue_class class,
		     struct local_room *closed);

/* At the start of a session. */
void event_queue_resend(struct event_queue *queue);

json_t *event_queue_json(const struct event_queue *queue);
