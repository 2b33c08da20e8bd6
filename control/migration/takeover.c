#include "control/migration/takeover.h"

#include "control/fleet/record.h"
#include "control/rooms/labels.h"
#include "protocol/numbers.h"

#define OWNERSHIPS(X) X(OWNER_HOLDS, "held") X(OWNER_LAPSED, "lapsed") X(OWNER_GONE, "gone")

enum ownership { OWNERSHIPS(AS_ENUMERATOR) OWNER_UNKNOWN };

struct takeover_query {
	const struct takeover_arbiter *arbiter;
	unsigned core;
	struct ipc_takeover_request request;
	uint64_t asked_ms;
};

/* Ends the query. `record` may be NULL. */
static void decide(struct takeover_query *query, enum takeover_decision kind, const json_t *record)
{
	struct ipc_takeover_decision decision = {record_room_node(record), kind};
	memcpy(decision.room_node.instance, query->request.instance, INSTANCE_BYTES);
	dataplane_tell(query->arbiter->mirror->link, IPC_TAKEOVER_DECISION, query->core,
		       BYTES_OF(decision));
	free(query);
}

static void on_adopted(void *query, const redisReply *reply)
{
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;
	decide(query, record ? TAKEOVER_ADOPT : TAKEOVER_WAIT, record);
	json_decref(record);
}

static void adopt(struct takeover_query *query, uint32_t silent_epoch)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	json_t *location = json_object();

	put_location(location, arbiter->mirror, query->core);
	put_number(location, "queue", query->core);
	/* The players know of a later run than Redis if it lost writes. */
	put_number(location, "epoch", (uint32_t)max(query->request.epoch, silent_epoch) + 1);
	char *text = json_into_text(location);
	session_run(arbiter->redis, SCRIPT_adopt, NO_WORDS,
		    WORDS(instance_to_text(query->request.instance).text,
			  number_to_text(silent_epoch).text, text),
		    on_adopted, query);
	free(text);
}

/* An adoption that this core could not honour would keep the room from a node that can. */
static bool can_adopt(const struct takeover_query *query, const json_t *record)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	const struct core_counters *core =
		&stats_newest(&arbiter->mirror->stats)->cores[query->core];
	return query->request.epoch && lease_health(arbiter->lease).healthy && core->rooms_free &&
	       !rooms_find(&arbiter->mirror->rooms, query->request.instance) &&
	       labels_include(arbiter->labels, json_object_get(record, "labels")) &&
	       core->seats_free >= (uint64_t)number_at(record, "seat_count") &&
	       core->history_kb_free >= (uint64_t)number_at(record, "history_kb");
}

static void consider_own(struct takeover_query *query, const json_t *record)
{
	if (number_at(record, "queue") != query->core)
		decide(query, TAKEOVER_REDIRECT, record);
	else if (strcmp(text_at(record, "state"), "adopting") == 0)
		decide(query, TAKEOVER_ADOPT, record);
	else
		decide(query, TAKEOVER_WAIT, NULL);
}

static void consider(struct takeover_query *query, enum ownership ownership, const json_t *record)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	uint32_t epoch = (uint32_t)number_at(record, "epoch");
	bool dead = ownership == OWNER_GONE;

	if (!dead && boot_at(record) == arbiter->mirror->hello.boot_id) {
		consider_own(query, record);
		return;
	}
	dead = dead ||
	       probes_find_dead(arbiter->probes, record, ownership == OWNER_HOLDS, query->asked_ms);
	if (dead && can_adopt(query, record))
		adopt(query, epoch);
	else if (!dead && epoch > query->request.epoch)
		decide(query, TAKEOVER_REDIRECT, record);
	else
		decide(query, TAKEOVER_WAIT, NULL);
}

static void on_located(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;
	enum ownership ownership = record ? SCRIPT_RESULT(reply, OWNERSHIPS) : OWNER_UNKNOWN;

	if (ownership != OWNER_UNKNOWN)
		consider(query, ownership, record);
	else if (reply && !record && lease_trusts_directory(query->arbiter->lease))
		decide(query, TAKEOVER_NO_SUCH_ROOM, NULL);
	else
		decide(query, TAKEOVER_WAIT, NULL);
	json_decref(record);
}

void takeover_decide(const struct takeover_arbiter *arbiter, unsigned core,
		     const struct ipc_takeover_request *request)
{
	struct takeover_query *query = allocate_zeroed(sizeof *query);
	*query = (struct takeover_query){arbiter, core, *request, monotonic_ms()};
	/* A Redis that hangs answers nothing, and players without a decision are turned away. */
	if (!lease_is_fresh(arbiter->lease) || !arbiter->mirror->complete)
		decide(query, TAKEOVER_WAIT, NULL);
	else
		session_run(arbiter->redis, SCRIPT_locate, NO_WORDS,
			    WORDS(instance_to_text(request->instance).text), on_located, query);
}
