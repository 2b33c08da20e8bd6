#include "control/migration/takeover.h"

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/lease.h"
#include "control/fleet/probes.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"
#include "control/rooms/health.h"
#include "control/rooms/labels.h"
#include "control/rooms/link.h"

struct inquiry {
	struct node *node;
	unsigned core;
	struct ipc_takeover_request knock;
	uint64_t asked_ms;
};

/* Ends the inquiry. `record` may be NULL. */
static void conclude(struct inquiry *inquiry, enum takeover_decision kind, const json_t *record)
{
	struct ipc_takeover_decision verdict = {record_room_node(record), kind};
	memcpy(verdict.room_node.instance, inquiry->knock.instance, INSTANCE_BYTES);
	dataplane_tell(inquiry->node->dataplane, IPC_TAKEOVER_DECISION, inquiry->core,
		       BYTES_OF(verdict));
	free(inquiry);
}

static void on_claimed(void *inquiry, const redisReply *reply)
{
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;
	conclude(inquiry, record ? TAKEOVER_ADOPT : TAKEOVER_WAIT, record);
	json_decref(record);
}

static void claim(struct inquiry *inquiry, uint32_t silent_epoch)
{
	struct node *node = inquiry->node;
	uint32_t proven = inquiry->knock.epoch;
	json_t *place = json_object();

	put_location(place, node, inquiry->core);
	put_number(place, "queue", inquiry->core);
	/* The players know of a later run than Redis if it lost writes. */
	put_number(place, "epoch", (proven > silent_epoch ? proven : silent_epoch) + 1);
	char *text = json_into_text(place);
	redis_run(node->redis, SCRIPT_adopt, NO_WORDS,
		  WORDS(instance_to_text(inquiry->knock.instance).text,
			number_to_text(silent_epoch).text, text, node_patience(node).text),
		  on_claimed, inquiry);
	free(text);
}

/* A claim that this core could not honour would keep the room from a node that can. */
static bool can_adopt(const struct inquiry *inquiry, const json_t *record)
{
	const struct node *node = inquiry->node;
	const struct core_counters *core = &stats_newest(&node->stats)->cores[inquiry->core];
	return inquiry->knock.epoch && health_of(node).healthy && core->rooms_free &&
	       !rooms_find(&node->rooms, inquiry->knock.instance) &&
	       labels_include(&node->config.node.labels, json_object_get(record, "labels")) &&
	       core->seats_free >= (uint64_t)number_at(record, "seat_count") &&
	       core->history_kb_free >= (uint64_t)number_at(record, "history_kb");
}

static void judge_own(struct inquiry *inquiry, const json_t *record)
{
	if (number_at(record, "queue") != inquiry->core)
		conclude(inquiry, TAKEOVER_REDIRECT, record);
	else if (strcmp(text_at(record, "state"), "adopting") == 0)
		conclude(inquiry, TAKEOVER_ADOPT, record);
	else
		conclude(inquiry, TAKEOVER_WAIT, NULL);
}

static void judge(struct inquiry *inquiry, const char *tenure, const json_t *record)
{
	struct node *node = inquiry->node;
	uint32_t epoch = (uint32_t)number_at(record, "epoch");
	bool dead = strcmp(tenure, "gone") == 0;

	if (!dead && boot_at(record) == node->hello.boot_id) {
		judge_own(inquiry, record);
		return;
	}
	dead = dead || probes_find_dead(node->probes, record, strcmp(tenure, "held") == 0,
					inquiry->asked_ms);
	if (dead && can_adopt(inquiry, record))
		claim(inquiry, epoch);
	else if (!dead && epoch > inquiry->knock.epoch)
		conclude(inquiry, TAKEOVER_REDIRECT, record);
	else
		conclude(inquiry, TAKEOVER_WAIT, NULL);
}

static void on_located(void *context, const redisReply *reply)
{
	struct inquiry *inquiry = context;
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;

	if (record)
		judge(inquiry, reply_text(reply, 0), record);
	else if (reply && lease_trusts_directory(inquiry->node->lease))
		conclude(inquiry, TAKEOVER_NO_SUCH_ROOM, NULL);
	else
		conclude(inquiry, TAKEOVER_WAIT, NULL);
	json_decref(record);
}

void knocks_answer(struct node *node, unsigned core, const struct ipc_takeover_request *knock)
{
	struct inquiry *inquiry = allocate_zeroed(sizeof *inquiry);
	*inquiry = (struct inquiry){node, core, *knock, monotonic_ms()};
	/* A Redis that hangs answers nothing, and players without a verdict are turned away. */
	if (!lease_is_fresh(node->lease) || !node->rooms_known)
		conclude(inquiry, TAKEOVER_WAIT, NULL);
	else
		redis_run(node->redis, SCRIPT_locate, NO_WORDS,
			  WORDS(instance_to_text(knock->instance).text), on_located, inquiry);
}
