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
	uint32_t silent_epoch; /* of the run that is to be replaced */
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

static bool is_here(const struct takeover_query *query, const json_t *record)
{
	return boot_at(record) == query->arbiter->mirror->hello.boot_id &&
	       number_at(record, "queue") == query->core;
}

static void on_adopted(void *query, const redisReply *reply)
{
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;
	if (record)
		decide(query, is_here(query, record) ? TAKEOVER_ADOPT : TAKEOVER_REDIRECT, record);
	else
		decide(query, TAKEOVER_WAIT, NULL);
	json_decref(record);
}

/* Gives the room to a core of the node in `location`, which it takes. */
static void assign(struct takeover_query *query, json_t *location, unsigned core)
{
	put_number(location, "queue", core);
	/* The players know of a later run than Redis if it lost writes. */
	put_number(location, "epoch", (uint32_t)max(query->request.epoch, query->silent_epoch) + 1);
	char *text = json_into_text(location);
	session_run(query->arbiter->redis, SCRIPT_adopt, NO_WORDS,
		    WORDS(instance_to_text(query->request.instance).text,
			  number_to_text(query->silent_epoch).text, text),
		    on_adopted, query);
	free(text);
}

static void on_peer_chosen(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	json_t *profile = reply ? json_loads(reply_text(reply, 2), 0, NULL) : NULL;
	unsigned cores = (unsigned)number_at(profile, "cores");
	if (cores) {
		unsigned core = query->request.instance[0] % cores;
		json_t *location = json_object();
		put_text(location, "node", text_at(profile, "node"));
		put_text(location, "boot", text_at(profile, "boot"));
		put(location, "addresses", addresses_json(addresses_at(profile, core)));
		assign(query, location, core);
	} else {
		decide(query, TAKEOVER_WAIT, NULL);
	}
	json_decref(profile);
}

static bool can_adopt(const struct takeover_arbiter *arbiter, unsigned core, const json_t *record)
{
	const struct core_counters *counters = &stats_newest(&arbiter->mirror->stats)->cores[core];
	return lease_health(arbiter->lease).healthy && counters->rooms_free &&
	       labels_include(arbiter->labels, json_object_get(record, "labels")) &&
	       counters->seats_free >= (uint64_t)number_at(record, "seat_count") &&
	       counters->history_kb_free >= (uint64_t)number_at(record, "history_kb");
}

/* For a room that nobody runs: the core that was asked, else another here, else another node. */
static void find_space(struct takeover_query *query, const json_t *record)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	unsigned cores = arbiter->mirror->stats.core_count;
	if (!query->request.epoch || rooms_find(&arbiter->mirror->rooms, query->request.instance)) {
		decide(query, TAKEOVER_WAIT, NULL);
		return;
	}
	query->silent_epoch = (uint32_t)number_at(record, "epoch");
	for (unsigned i = 0; i < cores; i++) {
		unsigned core = (query->core + i) % cores;
		if (can_adopt(arbiter, core, record)) {
			json_t *location = json_object();
			put_location(location, arbiter->mirror, core);
			assign(query, location, core);
			return;
		}
	}
	session_run(arbiter->redis, SCRIPT_choose_target, NO_WORDS,
		    WORDS(instance_to_text(query->request.instance).text, ""), on_peer_chosen,
		    query);
}

/* The core may have filled up since it was named, as it does when many rooms come at once. */
static void consider_own(struct takeover_query *query, const json_t *record)
{
	if (!is_here(query, record))
		decide(query, TAKEOVER_REDIRECT, record);
	else if (strcmp(text_at(record, "state"), "adopting") != 0)
		decide(query, TAKEOVER_WAIT, NULL);
	else if (can_adopt(query->arbiter, query->core, record))
		decide(query, TAKEOVER_ADOPT, record);
	else
		find_space(query, record);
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
	if (dead)
		find_space(query, record);
	else if (epoch > query->request.epoch)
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
	*query = (struct takeover_query){arbiter, core, *request, .asked_ms = monotonic_ms()};
	/* A Redis that hangs answers nothing, and players without a decision are turned away. */
	if (!lease_is_fresh(arbiter->lease) || !arbiter->mirror->complete)
		decide(query, TAKEOVER_WAIT, NULL);
	else
		session_run(arbiter->redis, SCRIPT_locate, NO_WORDS,
			    WORDS(instance_to_text(request->instance).text), on_located, query);
}
