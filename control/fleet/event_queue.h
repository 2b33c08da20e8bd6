/* Events on their way to Redis. Each is kept, and sent again, until Redis has taken it. */
#pragma once

#include "control/base/json.h"
#include "control/node.h"

typedef void event_queue_published(struct node *node, void *context);

struct event_queue *event_queue_new(struct node *node);

/*
 * Takes `event`. One with a `published` callback is never dropped, and the callback never runs
 * inside this call. Others are dropped, and counted, while the queue is full.
 */
void event_queue_publish(struct event_queue *queue, json_t *event, event_queue_published *published,
			 void *context);

/* Never dropped. A ticket yields only a few, and none is given out while Redis is away. */
void event_queue_publish_result(struct event_queue *queue, json_t *event);

/* For an event that players can cause at will. These have their own share, here and in Redis. */
void event_queue_publish_provoked(struct event_queue *queue, json_t *event);

/* At the start of a session. */
void event_queue_resend(struct event_queue *queue);

json_t *event_queue_json(const struct event_queue *queue);
