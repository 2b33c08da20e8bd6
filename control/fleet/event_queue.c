#include "control/fleet/event_queue.h"

#include <assert.h>

enum { WAITING_MAX = 100000, PROVOKED_WAITING_MAX = 10000 };

struct queued_event {
	char *text;
	bool provoked;
	struct local_room *closed;
	STAILQ_ENTRY(queued_event) link;
};

/* Replies come in order, so each is for the oldest event. */
static void on_published(void *context, const redisReply *reply)
{
	struct event_queue *queue = context;
	struct queued_event *queued = STAILQ_FIRST(&queue->events);
	if (!reply)
		return;
	assert(queued);
	STAILQ_REMOVE_HEAD(&queue->events, link);
	queue->waiting--;
	queue->provoked -= queued->provoked;
	queue->published++;
	if (queued->closed)
		mirror_release(queue->mirror, queued->closed);
	free(queued->text);
	free(queued);
}

static void send_event(struct event_queue *queue, const struct queued_event *queued)
{
	const struct keyspace *keys = session_keys(queue->redis);
	session_run(queue->redis, queued->provoked ? SCRIPT_publish_provoked : SCRIPT_publish,
		    WORDS(keys->events.name, keys->provoked.name), WORDS(queued->text),
		    on_published, queue);
}

void event_queue_add(struct event_queue *queue, json_t *event, enum queue_class class,
		     struct local_room *closed)
{
	assert(!closed || class == QUEUE_ESSENTIAL);
	if ((class == QUEUE_ORDINARY && queue->waiting - queue->provoked >= WAITING_MAX) ||
	    (class == QUEUE_PROVOKED && queue->provoked >= PROVOKED_WAITING_MAX)) {
		queue->dropped++;
		json_decref(event);
		return;
	}
	struct queued_event *queued = allocate_zeroed(sizeof *queued);
	*queued = (struct queued_event){json_into_text(event), class == QUEUE_PROVOKED,
					.closed = closed};
	STAILQ_INSERT_TAIL(&queue->events, queued, link);
	queue->waiting++;
	queue->provoked += queued->provoked;
	if (queue->lease->held)
		send_event(queue, queued);
}

void event_queue_resend(struct event_queue *queue)
{
	for (struct queued_event *queued = STAILQ_FIRST(&queue->events); queued;
	     queued = STAILQ_NEXT(queued, link))
		send_event(queue, queued);
}

json_t *event_queue_json(const struct event_queue *queue)
{
	json_t *json = json_object();
	put_number(json, "published", queue->published);
	put_number(json, "waiting", queue->waiting);
	put_number(json, "dropped", queue->dropped);
	return json;
}
