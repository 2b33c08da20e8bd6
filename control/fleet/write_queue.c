#include "control/fleet/write_queue.h"

#include <assert.h>
#include <malloc.h>

#include "control/fleet/record.h"

enum {
	WAITING_MAX = 100000,
	PROVOKED_WAITING_MAX = 10000,
	/* A heartbeat may have to wait behind this many. */
	SENT_MAX = 2 * BATCH_ITEMS_MAX,
	/* As long as Redis keeps an idempotency record, and as its snapshots can be apart. */
	RECENT_MS = 300 * MS_PER_S,
	OLD_MS = 3600 * MS_PER_S,
	RECENT_BYTES_MAX = 32 * 1024 * 1024,
	OLD_BYTES_MAX = 64 * 1024 * 1024,
};

struct queued_write {
	struct queued_write *next;
	enum queue_class class;
	char *key; /* behind the text; only a reply has one */
	size_t bytes;
	uint64_t made_ms, serial;
	struct local_room *closed;        /* until Redis first has its closing event */
	uint8_t instance[INSTANCE_BYTES]; /* of that room */
	uint32_t closed_epoch;            /* 0 for any other write */
	bool is_loss;
	char text[];
};

static void push(struct write_list *list, struct queued_write *write)
{
	write->next = NULL;
	*(list->first ? &list->last->next : &list->first) = write;
	list->last = write;
	list->count++;
	list->counts[write->class]++;
	list->bytes += write->bytes;
}

static struct queued_write *pop(struct write_list *list)
{
	struct queued_write *write = list->first;
	assert(write);
	list->first = write->next;
	list->count--;
	list->counts[write->class]--;
	list->bytes -= write->bytes;
	return write;
}

/* One block, since each that lives for an hour keeps the heap around it from being reused whole. */
static struct queued_write *write_new(enum queue_class class, const char *key, const char *text)
{
	size_t text_size = strlen(text) + 1, key_size = key ? strlen(key) + 1 : 0;
	struct queued_write *write = must(malloc(sizeof *write + text_size + key_size));
	*write = (struct queued_write){
		.class = class, .bytes = malloc_usable_size(write), .made_ms = monotonic_ms()};
	memcpy(write->text, text, text_size);
	if (key)
		write->key = memcpy(write->text + text_size, key, key_size);
	return write;
}

static bool exceeds(const struct write_list *list, size_t bytes_max, uint64_t age_ms)
{
	return list->first &&
	       (list->bytes > bytes_max || monotonic_ms() - list->first->made_ms > age_ms);
}

static void forget_old(struct write_queue *queue)
{
	while (exceeds(&queue->recent, RECENT_BYTES_MAX, RECENT_MS)) {
		struct queued_write *write = pop(&queue->recent);
		if (write->class == QUEUE_ESSENTIAL)
			push(&queue->old, write);
		else
			free(write);
	}
	while (exceeds(&queue->old, OLD_BYTES_MAX, OLD_MS))
		free(pop(&queue->old));
}

static void note_written(struct write_queue *queue, struct queued_write *write)
{
	struct local_room *closed = write->closed;
	write->closed = NULL;
	queue->published += write->class != QUEUE_REPLY;
	push(&queue->recent, write);
	if (closed)
		mirror_release(queue->mirror, closed);
}

static redis_replied on_written;

/* As lua/publish.lua knows it. */
static const char *kind_of(const struct queued_write *write)
{
	if (write->class == QUEUE_REPLY)
		return "reply";
	if (write->class == QUEUE_PROVOKED)
		return "provoked";
	if (write->is_loss)
		return "loss";
	return write->closed_epoch ? "closed" : "event";
}

static void send_window(struct write_queue *queue)
{
	while (queue->lease->held && queue->waiting.first && queue->sent.count < SENT_MAX) {
		struct queued_write *write = pop(&queue->waiting);
		struct instance_text instance = instance_to_text(write->instance);
		struct number_text epoch = number_to_text(write->closed_epoch);
		const char **values = WORDS(kind_of(write), write->text,
					    write->closed_epoch ? instance.text : "", epoch.text);
		push(&queue->sent, write);
		write->serial = session_batch(
			queue->redis, SCRIPT_publish,
			(struct batch_item){.key = write->key, values, on_written, queue});
	}
}

/* Replies come in order, so each is for the oldest write that was sent. */
static void on_written(void *context, const redisReply *reply)
{
	struct write_queue *queue = context;
	if (!reply)
		return;
	note_written(queue, pop(&queue->sent));
	send_window(queue);
}

static unsigned unwritten(const struct write_queue *queue, enum queue_class class)
{
	return queue->waiting.counts[class] + queue->sent.counts[class];
}

void write_queue_add_event(struct write_queue *queue, json_t *event, enum queue_class class,
			   struct local_room *closed)
{
	assert(class != QUEUE_REPLY && (!closed || class == QUEUE_ESSENTIAL));
	if (class != QUEUE_ESSENTIAL &&
	    unwritten(queue, class) >=
		    (class == QUEUE_PROVOKED ? PROVOKED_WAITING_MAX : WAITING_MAX)) {
		queue->dropped++;
		json_decref(event);
		return;
	}
	char *text = json_into_text(event);
	struct queued_write *write = write_new(class, NULL, text);
	free(text);
	write->closed = closed;
	if (closed) {
		memcpy(write->instance, closed->identity.instance, INSTANCE_BYTES);
		write->closed_epoch = closed->epoch;
	}
	push(&queue->waiting, write);
	send_window(queue);
}

void write_queue_keep_reply(struct write_queue *queue, const char *key, const char *record,
			    uint64_t serial)
{
	struct queued_write *write = write_new(QUEUE_REPLY, key, record);
	write->serial = serial;
	push(&queue->recent, write);
}

void write_queue_keep_loss(struct write_queue *queue, const char *event, const char *instance,
			   uint32_t epoch, uint64_t serial)
{
	struct queued_write *write = write_new(QUEUE_ESSENTIAL, NULL, event);
	instance_from_text(write->instance, instance);
	write->closed_epoch = epoch;
	write->is_loss = true;
	write->serial = serial;
	push(&queue->recent, write);
}

/* Moves the writes after `serial` to `lost`. */
static void take_lost(struct write_list *list, uint64_t serial, struct write_list *lost)
{
	for (unsigned left = list->count; left; left--) {
		struct queued_write *write = pop(list);
		push(write->serial > serial ? lost : list, write);
	}
}

static void requeue_lost(struct write_queue *queue, const struct heartbeat *heartbeat)
{
	struct write_list lost = {0}, events = {0};
	/* The last session's replies will not come, but the serial says which writes were made. */
	while (heartbeat->joined && queue->sent.first &&
	       queue->sent.first->serial <= heartbeat->serial)
		note_written(queue, pop(&queue->sent));
	take_lost(&queue->old, heartbeat->serial, &lost);
	take_lost(&queue->recent, heartbeat->serial, &lost);
	if (heartbeat->joined)
		take_lost(&queue->sent, 0, &lost);
	while (queue->waiting.first)
		push(&lost, pop(&queue->waiting));

	/* Replies go first, since no request is served until they are back. */
	while (lost.first) {
		struct queued_write *write = pop(&lost);
		push(write->class == QUEUE_REPLY ? &queue->waiting : &events, write);
	}
	while (events.first)
		push(&queue->waiting, pop(&events));
}

void write_queue_review(struct write_queue *queue, const struct heartbeat *heartbeat)
{
	forget_old(queue);
	if (!heartbeat->continuous)
		requeue_lost(queue, heartbeat);
	send_window(queue);
}

json_t *write_queue_json(const struct write_queue *queue)
{
	json_t *json = json_object();
	put_number(json, "published", queue->published);
	put_number(json, "waiting",
		   queue->waiting.count + queue->sent.count - unwritten(queue, QUEUE_REPLY));
	put_number(json, "kept_bytes", queue->recent.bytes + queue->old.bytes);
	put_number(json, "dropped", queue->dropped);
	return json;
}
