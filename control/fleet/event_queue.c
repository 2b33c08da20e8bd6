#include "control/fleet/event_queue.h"

#include "control/base/memory.h"
#include "control/fleet/lease.h"
#include "control/fleet/session.h"

enum { WAITING_MAX = 100000, PROVOKED_WAITING_MAX = 10000 };

struct letter {
	char *text;
	bool provoked;
	outbox_published *published;
	void *context;
	STAILQ_ENTRY(letter) link;
};

struct outbox {
	struct node *node;
	STAILQ_HEAD(, letter) letters;
	uint64_t waiting, published, dropped;
	uint64_t provoked; /* among those that wait */
};

struct outbox *outbox_new(struct node *node)
{
	struct outbox *outbox = allocate_zeroed(sizeof *outbox);
	outbox->node = node;
	STAILQ_INIT(&outbox->letters);
	return outbox;
}

/* Replies come in order, so each is for the oldest letter. */
static void on_published(void *context, const redisReply *reply)
{
	struct outbox *outbox = context;
	struct letter *letter = STAILQ_FIRST(&outbox->letters);
	if (!reply)
		return;
	STAILQ_REMOVE_HEAD(&outbox->letters, link);
	outbox->waiting--;
	outbox->provoked -= letter->provoked;
	outbox->published++;
	if (letter->published)
		letter->published(outbox->node, letter->context);
	free(letter->text);
	free(letter);
}

static void send_letter(struct outbox *outbox, const struct letter *letter)
{
	struct node *node = outbox->node;
	redis_run(node->redis, letter->provoked ? SCRIPT_publish_provoked : SCRIPT_publish,
		  WORDS(node->keyspace.events.name, node->keyspace.provoked.name),
		  WORDS(letter->text), on_published, outbox);
}

static void add_letter(struct outbox *outbox, json_t *event, struct letter draft, bool has_space)
{
	if (!has_space) {
		outbox->dropped++;
		json_decref(event);
		return;
	}
	struct letter *letter = allocate_zeroed(sizeof *letter);
	*letter = draft;
	letter->text = json_into_text(event);
	STAILQ_INSERT_TAIL(&outbox->letters, letter, link);
	outbox->waiting++;
	outbox->provoked += letter->provoked;
	if (lease_is_held(outbox->node->lease))
		send_letter(outbox, letter);
}

void outbox_publish(struct outbox *outbox, json_t *event, outbox_published *published,
		    void *context)
{
	add_letter(outbox, event, (struct letter){.published = published, .context = context},
		   published || outbox->waiting - outbox->provoked < WAITING_MAX);
}

void outbox_publish_result(struct outbox *outbox, json_t *event)
{
	add_letter(outbox, event, (struct letter){0}, true);
}

void outbox_publish_provoked(struct outbox *outbox, json_t *event)
{
	add_letter(outbox, event, (struct letter){.provoked = true},
		   outbox->provoked < PROVOKED_WAITING_MAX);
}

void outbox_resend(struct outbox *outbox)
{
	for (struct letter *letter = STAILQ_FIRST(&outbox->letters); letter;
	     letter = STAILQ_NEXT(letter, link))
		send_letter(outbox, letter);
}

json_t *outbox_json(const struct outbox *outbox)
{
	json_t *json = json_object();
	put_number(json, "published", outbox->published);
	put_number(json, "waiting", outbox->waiting);
	put_number(json, "dropped", outbox->dropped);
	return json;
}
