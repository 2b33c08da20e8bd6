/* Events on their way to Redis. Each is kept, and sent again, until Redis has taken it. */
#pragma once

#include "control/base/json.h"
#include "control/node.h"

typedef void outbox_published(struct node *node, void *context);

struct outbox *outbox_new(struct node *node);

/*
 * Takes `event`. One with a `published` callback is never dropped, and the callback never runs
 * inside this call. Others are dropped, and counted, while the outbox is full.
 */
void outbox_publish(struct outbox *outbox, json_t *event, outbox_published *published,
		    void *context);

/* Never dropped. A ticket yields only a few, and none is given out while Redis is away. */
void outbox_publish_result(struct outbox *outbox, json_t *event);

/* For an event that players can cause at will. These have their own share, here and in Redis. */
void outbox_publish_provoked(struct outbox *outbox, json_t *event);

/* At the start of a session. */
void outbox_resend(struct outbox *outbox);

json_t *outbox_json(const struct outbox *outbox);
