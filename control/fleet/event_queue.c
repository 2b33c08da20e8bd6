#include "control/fleet/event_queue.h"

#include "control/base/memory.h"
#include "control/fleet/lease.h"
#include "control/fleet/session.h"

enum { WAITING_MAX = 100000, PROVOKED_WAITING_MAX = 10000 };

struct queued_event {
	char *text;
	bool provoked;
	event_queue_published *published;
	void *context;
	STAILQ_ENTRY(queued_event) link;
};

struct event_queue {
	struct node *node;
	STAILQ_HEAD(, queued_event) events;
	uint64_t waiting, published, dropped;
	uint64_t provoked; /* among those that wait */
};

struct event_queue *event_queue_new(struct node *node)
{
	struct event_queue *queue = allocate_zeroed(sizeof *queue);
	queue->node = node;
	STAILQ_INIT(&queue->events);
	return queue;
}

/* Replies come in order, so each is for the oldest event. */
static void on_published(void *context, const redisReply *reply)
{
	struct event_queue *queue = context;
	struct queued_event *queued = STAILQ_FIRST(&queue->events);
	if (!reply)
		return;
	STAILQ_REMOVE_HEAD(&queue->events, link);
	queue->waiting--;
	queue->provoked -= queued->provoked;
	queue->published++;
	if (queued->published)
		queued->published(queue->node, queued->context);
	free(queued->text);
	free(queued);
}

static void send_event(struct event_queue *queue, const struct queued_event *queued)
{
	struct node *node = queue->node;
	session_run(node->redis, queued->provoked ? SCRIPT_publish_provoked : SCRIPT_publish,
		    WORDS(node->keyspace.events.name, node->keyspace.provoked.name),
		    WORDS(queued->text), on_published, queue);
}

static void add_event(struct event_queue *queue, json_t *event, struct queued_event draft,
		      bool has_space)
{
	if (!has_space) {
		queue->dropped++;
		json_decref(event);
		return;
	}
	struct queued_event *queued = allocate_zeroed(sizeof *queued);
	*queued = draft;
	queued->text = json_into_text(event);
	STAILQ_INSERT_TAIL(&queue->events, queued, link);
	queue->waiting++;
	queue->provoked += queued->provoked;
	if (lease_is_held(queue->node->lease))
		send_event(queue, queued);
}

void event_queue_publish(struct event_queue *queue, json_t *event, event_queue_published *published,
			 void *context)
{
	add_event(queue, event, (struct queued_event){.published = published, .context = context},
		  published || queue->waiting - queue->provoked < WAITING_MAX);
}

void event_queue_publish_result(struct event_queue *queue, json_t *event)
{
	add_event(queue, event, (struct queued_event){0}, true);
}

void event_queue_publish_provoked(struct event_queue *queue, json_t *event)
{
	add_event(queue, event, (struct queued_event){.provoked = true},
		  queue->provoked < PROVOKED_WAITING_MAX);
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
