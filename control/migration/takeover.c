#include "control/migration/takeover.h"

#include <search.h>

#include "control/fleet/record.h"
#include "control/rooms/labels.h"
#include "protocol/numbers.h"

enum {
	/* A heartbeat may have to wait behind this many. */
	IN_FLIGHT_MAX = 64,
	/* How long Redis's answers are used: about a lease, a missing record, and any other. */
	LEASE_KNOWN_MS = 80,
	MISSING_KNOWN_MS = 500,
	RECORD_KNOWN_MS = 2000,
	UNASKED_MS = 1000,
};

#define OWNERSHIPS(X) X(OWNER_HOLDS, "held") X(OWNER_LAPSED, "lapsed") X(OWNER_GONE, "gone")

enum ownership { OWNERSHIPS(AS_ENUMERATOR) OWNER_UNKNOWN };

/* What any one of a dataplane's rooms last showed of its node's lease. */
struct owner_lease {
	uint64_t boot_id;
	bool held;
	uint64_t asked_ms, refresh_ms;
	LIST_ENTRY(owner_lease) link;
};

struct query_key {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t core;
};

enum knowledge { ROOM_UNKNOWN, ROOM_MISSING, ROOM_LOCATED, ROOM_OWNERLESS };
enum query_step { STEP_NONE, STEP_LOCATE, STEP_ASSIGN };

/* A room that one core is being asked for. */
struct takeover_query {
	struct query_key key; /* first, for the tree */
	struct takeover_arbiter *arbiter;
	uint32_t claimed_epoch; /* by its players; 0 if none can restore it */
	enum knowledge knowledge;
	json_t *record;       /* if it is located or ownerless */
	enum query_step step; /* that is queued or in flight */
	uint64_t heard_ms, sent_ms, known_until_ms;
	LIST_ENTRY(takeover_query) link;
	STAILQ_ENTRY(takeover_query) in_queue;
};

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct query_key));
}

static struct takeover_query *find_query(struct takeover_arbiter *arbiter,
					 const uint8_t instance[INSTANCE_BYTES], unsigned core)
{
	struct query_key key = {.core = core};
	memcpy(key.instance, instance, INSTANCE_BYTES);
	struct takeover_query **found = tfind(&key, &arbiter->by_room, compare_keys);
	return found ? *found : NULL;
}

static struct owner_lease *owner_of(struct takeover_arbiter *arbiter, const json_t *record)
{
	uint64_t boot_id = boot_at(record);
	struct owner_lease *owner = LIST_FIRST(&arbiter->owners);
	while (owner && owner->boot_id != boot_id)
		owner = LIST_NEXT(owner, link);
	if (!owner) {
		owner = allocate_zeroed(sizeof *owner);
		*owner = (struct owner_lease){boot_id, .held = true};
		LIST_INSERT_HEAD(&arbiter->owners, owner, link);
	}
	return owner;
}

/* Takes `record`. */
static void learn(struct takeover_query *query, enum knowledge knowledge, json_t *record)
{
	json_decref(query->record);
	query->record = record;
	query->knowledge = knowledge;
	query->known_until_ms =
		knowledge == ROOM_UNKNOWN
			? 0
			: monotonic_ms() + (record ? RECORD_KNOWN_MS : MISSING_KNOWN_MS);
}

static bool is_ours(const struct takeover_query *query, const json_t *record)
{
	return boot_at(record) == query->arbiter->mirror->hello.boot_id;
}

static bool has_arrived(const struct takeover_query *query)
{
	return rooms_find(&query->arbiter->mirror->rooms, query->key.instance);
}

static bool can_adopt(const struct takeover_arbiter *arbiter, unsigned core, const json_t *record)
{
	const struct core_counters *counters = &stats_newest(&arbiter->mirror->stats)->cores[core];
	return lease_health(arbiter->lease).healthy && counters->rooms_free &&
	       labels_include(arbiter->labels, json_object_get(record, "labels")) &&
	       counters->seats_free >= (uint64_t)number_at(record, "seat_count") &&
	       counters->history_kb_free >= (uint64_t)number_at(record, "history_kb");
}

static void enqueue(struct takeover_query *query, enum query_step step, bool is_urgent)
{
	if (query->step || !lease_is_fresh(query->arbiter->lease))
		return;
	query->step = step;
	if (is_urgent)
		STAILQ_INSERT_HEAD(&query->arbiter->queue, query, in_queue);
	else
		STAILQ_INSERT_TAIL(&query->arbiter->queue, query, in_queue);
}

/* For a room that nobody runs. */
static enum takeover_decision seek_space(struct takeover_query *query)
{
	if (query->claimed_epoch && !has_arrived(query))
		enqueue(query, STEP_ASSIGN, false);
	return TAKEOVER_WAIT;
}

static enum takeover_decision consider_own(struct takeover_query *query)
{
	if (number_at(query->record, "queue") != query->key.core)
		return TAKEOVER_REDIRECT;
	if (strcmp(text_at(query->record, "state"), "adopting") != 0 || query->step == STEP_ASSIGN)
		return TAKEOVER_WAIT;
	/* The core may have filled up since it was named, as when many rooms come at once. */
	return can_adopt(query->arbiter, query->key.core, query->record) ? TAKEOVER_ADOPT
									 : seek_space(query);
}

static enum takeover_decision consider(struct takeover_query *query)
{
	struct takeover_arbiter *arbiter = query->arbiter;
	const json_t *record = query->record;
	if (query->knowledge == ROOM_UNKNOWN)
		return TAKEOVER_WAIT;
	if (query->knowledge == ROOM_MISSING)
		return lease_is_fresh(arbiter->lease) ? TAKEOVER_NO_SUCH_ROOM : TAKEOVER_WAIT;
	if (query->knowledge == ROOM_OWNERLESS)
		return seek_space(query);
	if (is_ours(query, record))
		return consider_own(query);

	struct owner_lease *owner = owner_of(arbiter, record);
	if (probes_find_dead(arbiter->probes, record, owner->held, owner->asked_ms))
		seek_space(query);
	if (!query->step && monotonic_ms() >= owner->refresh_ms) {
		owner->refresh_ms = monotonic_ms() + LEASE_KNOWN_MS;
		enqueue(query, STEP_LOCATE, true);
	}
	return query->step != STEP_ASSIGN && number_at(record, "epoch") > query->claimed_epoch
		       ? TAKEOVER_REDIRECT
		       : TAKEOVER_WAIT;
}

static void tell(const struct takeover_query *query, enum takeover_decision kind)
{
	struct ipc_takeover_decision decision = {.kind = kind};
	if (kind == TAKEOVER_REDIRECT || kind == TAKEOVER_ADOPT)
		decision.room_node = record_room_node(query->record);
	memcpy(decision.room_node.instance, query->key.instance, INSTANCE_BYTES);
	dataplane_tell(query->arbiter->mirror->link, IPC_TAKEOVER_DECISION, query->key.core,
		       BYTES_OF(decision));
}

static void send_window(struct takeover_arbiter *arbiter);

/* A step that changed nothing is tried again at the players' next request, and not at once. */
static void end_step(struct takeover_query *query, bool has_news)
{
	query->step = STEP_NONE;
	query->arbiter->in_flight--;
	if (has_news && query->arbiter->mirror->complete)
		tell(query, consider(query));
}

static void on_located(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	struct takeover_arbiter *arbiter = query->arbiter;
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;
	enum ownership ownership = record ? SCRIPT_RESULT(reply, OWNERSHIPS) : OWNER_UNKNOWN;

	if (ownership == OWNER_UNKNOWN || (is_ours(query, record) && has_arrived(query))) {
		bool missing = reply && !record && lease_trusts_directory(arbiter->lease);
		learn(query, missing ? ROOM_MISSING : ROOM_UNKNOWN, NULL);
		json_decref(record);
	} else {
		struct owner_lease *owner = owner_of(arbiter, record);
		learn(query, ownership == OWNER_GONE ? ROOM_OWNERLESS : ROOM_LOCATED, record);
		/* One room can be gone from a dataplane whose others play on. */
		if (ownership != OWNER_GONE) {
			owner->held = ownership == OWNER_HOLDS;
			owner->asked_ms = query->sent_ms;
			owner->refresh_ms = monotonic_ms() + LEASE_KNOWN_MS;
		}
	}
	end_step(query, true);
	send_window(arbiter);
}

static void on_assigned(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	json_t *record = reply ? json_loads(reply_text(reply, 1), 0, NULL) : NULL;
	learn(query, record ? ROOM_LOCATED : ROOM_UNKNOWN, record);
	end_step(query, record);
	send_window(query->arbiter);
}

/* Gives the room to a core of the node in `location`, which it takes. */
static void assign(struct takeover_query *query, json_t *location, unsigned core)
{
	uint32_t silent_epoch = (uint32_t)number_at(query->record, "epoch");
	put_number(location, "queue", core);
	/* The players know of a later run than Redis if it lost writes. */
	put_number(location, "epoch", (uint32_t)max(query->claimed_epoch, silent_epoch) + 1);
	char *text = json_into_text(location);
	session_run(query->arbiter->redis, SCRIPT_adopt, NO_WORDS,
		    WORDS(instance_to_text(query->key.instance).text,
			  number_to_text(silent_epoch).text, text),
		    on_assigned, query);
	free(text);
}

static void on_peer_chosen(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	json_t *profile = reply ? json_loads(reply_text(reply, 2), 0, NULL) : NULL;
	unsigned cores = (unsigned)number_at(profile, "cores");
	if (cores && query->record) {
		unsigned core = query->key.instance[0] % cores;
		json_t *location = json_object();
		put_text(location, "node", text_at(profile, "node"));
		put_text(location, "boot", text_at(profile, "boot"));
		put(location, "addresses", addresses_json(addresses_at(profile, core)));
		assign(query, location, core);
	} else {
		end_step(query, false);
		send_window(query->arbiter);
	}
	json_decref(profile);
}

/* The core that was asked, else another here, else another node. */
static void find_space(struct takeover_query *query)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	unsigned cores = arbiter->mirror->stats.core_count;
	for (unsigned i = 0; i < cores; i++) {
		unsigned core = (query->key.core + i) % cores;
		if (can_adopt(arbiter, core, query->record)) {
			json_t *location = json_object();
			put_location(location, arbiter->mirror, core);
			assign(query, location, core);
			return;
		}
	}
	session_run(arbiter->redis, SCRIPT_choose_target, NO_WORDS,
		    WORDS(instance_to_text(query->key.instance).text, ""), on_peer_chosen, query);
}

static void send_window(struct takeover_arbiter *arbiter)
{
	while (!STAILQ_EMPTY(&arbiter->queue) && arbiter->in_flight < IN_FLIGHT_MAX) {
		struct takeover_query *query = STAILQ_FIRST(&arbiter->queue);
		STAILQ_REMOVE_HEAD(&arbiter->queue, in_queue);
		arbiter->in_flight++;
		query->sent_ms = monotonic_ms();
		if (!lease_is_fresh(arbiter->lease) ||
		    (query->step == STEP_ASSIGN && !query->record))
			end_step(query, false);
		else if (query->step == STEP_ASSIGN)
			find_space(query);
		else
			session_run(arbiter->redis, SCRIPT_locate, NO_WORDS,
				    WORDS(instance_to_text(query->key.instance).text), on_located,
				    query);
	}
}

void takeover_decide(struct takeover_arbiter *arbiter, unsigned core,
		     const struct ipc_takeover_request *request)
{
	struct takeover_query *query = find_query(arbiter, request->instance, core);
	uint64_t now_ms = monotonic_ms();
	if (!query) {
		query = allocate_zeroed(sizeof *query);
		*query = (struct takeover_query){.key.core = core, .arbiter = arbiter};
		memcpy(query->key.instance, request->instance, INSTANCE_BYTES);
		must(tsearch(query, &arbiter->by_room, compare_keys));
		LIST_INSERT_HEAD(&arbiter->queries, query, link);
	}
	if (now_ms - query->heard_ms > UNASKED_MS || !arbiter->mirror->complete)
		learn(query, ROOM_UNKNOWN, NULL);
	query->heard_ms = now_ms;
	query->claimed_epoch = request->epoch;

	/* Always at once, even while Redis hangs: players without a decision are turned away. */
	tell(query, consider(query));
	if (now_ms >= query->known_until_ms && arbiter->mirror->complete)
		enqueue(query, STEP_LOCATE, false);
	send_window(arbiter);
}

void takeover_note_arrival(struct takeover_arbiter *arbiter, const struct local_room *room)
{
	struct takeover_query *query = find_query(arbiter, room->identity.instance, room->core);
	if (query)
		learn(query, ROOM_UNKNOWN, NULL);
}

static void forget_unasked(void *context)
{
	struct takeover_arbiter *arbiter = context;
	uint64_t now_ms = monotonic_ms();
	for (struct takeover_query *query = LIST_FIRST(&arbiter->queries), *next; query;
	     query = next) {
		next = LIST_NEXT(query, link);
		if (query->step || now_ms - query->heard_ms <= UNASKED_MS)
			continue;
		tdelete(query, &arbiter->by_room, compare_keys);
		LIST_REMOVE(query, link);
		json_decref(query->record);
		free(query);
	}
	for (struct owner_lease *owner = LIST_FIRST(&arbiter->owners), *next; owner; owner = next) {
		next = LIST_NEXT(owner, link);
		if (now_ms > owner->refresh_ms + UNASKED_MS) {
			LIST_REMOVE(owner, link);
			free(owner);
		}
	}
}

void takeover_start(struct takeover_arbiter *arbiter, struct event_base *loop)
{
	STAILQ_INIT(&arbiter->queue);
	timer_repeat(loop, UNASKED_MS, forget_unasked, arbiter);
}
