#include "control/migration/takeover.h"

#include <search.h>

#include "control/fleet/peer_choice.h"
#include "control/fleet/record.h"
#include "control/migration/forgotten_room.h"
#include "control/rooms/labels.h"
#include "protocol/numbers.h"

enum {
	/* A heartbeat may have to wait behind this many. */
	IN_FLIGHT_MAX = 2 * BATCH_ITEMS_MAX,
	JUDGE_EVERY_MS = 20,
	/* How long Redis's answers are used: about a lease, a room that is or may be lost, any
	   other. */
	LEASE_KNOWN_MS = 80,
	LOSS_KNOWN_MS = 500,
	RECORD_KNOWN_MS = 3000,
	UNASKED_MS = 1500,
	/* By then a dead owner's lease has lapsed, so its players are sent nothing. */
	ANY_EPOCH_AFTER_MS = 2000,
	STANDBY_HEAD_START_MS = 2000,
};

#define OWNERSHIPS(X) \
	X(OWNER_HOLDS, "held") \
	X(OWNER_LAPSED, "lapsed") \
	X(OWNER_GONE, "gone") X(OWNER_ENDED, "ended") X(OWNER_NONE, "none")

enum ownership { OWNERSHIPS(AS_ENUMERATOR) OWNER_UNKNOWN };

/* A core of another node that players find silent. It is judged once for all its rooms. */
struct suspect {
	struct location core;
	bool holds_lease; /* as any one of its rooms last showed */
	bool is_dead;
	uint64_t asked_ms, refresh_ms;
	LIST_HEAD(, takeover_query) queries; /* for the rooms that are located there */
	LIST_ENTRY(suspect) link;
};

struct query_key {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t core;
};

enum knowledge { ROOM_UNKNOWN, ROOM_ENDED, ROOM_MISSING, ROOM_LOCATED, ROOM_OWNERLESS };
enum query_step { STEP_NONE, STEP_LOCATE, STEP_ASSIGN };

/* A room that one core is being asked for. */
struct takeover_query {
	struct query_key key; /* first, for the tree */
	struct takeover_arbiter *arbiter;
	uint32_t claimed_epoch; /* by its players; 0 if none can restore it */
	enum knowledge knowledge;
	struct room_record record;       /* if it is located or ownerless */
	struct suspect *suspect;         /* if it is located on another node */
	struct forgotten_room forgotten; /* if it is missing */
	enum query_step step;            /* that is queued or in flight */
	/* This node has itself begun the time for its adoption, so that is not about to run out. */
	bool has_deadline;
	uint64_t first_ms, heard_ms, sent_ms, known_until_ms;
	uint32_t yielded_epoch; /* for whose standby this node waits until `yields_until_ms` */
	uint64_t yields_until_ms;
	LIST_ENTRY(takeover_query) link, at_suspect;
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
	struct takeover_query **found =
		tfind(&key, instance_tree(&arbiter->by_room, instance), compare_keys);
	return found ? *found : NULL;
}

static struct suspect *suspect_at(struct takeover_arbiter *arbiter, const struct location *core)
{
	struct suspect *suspect = LIST_FIRST(&arbiter->suspects);
	while (suspect &&
	       (suspect->core.boot_id != core->boot_id || suspect->core.core != core->core))
		suspect = LIST_NEXT(suspect, link);
	if (suspect)
		return suspect;
	suspect = allocate_zeroed(sizeof *suspect);
	*suspect = (struct suspect){*core, .holds_lease = true};
	LIST_INSERT_HEAD(&arbiter->suspects, suspect, link);
	timer_set(arbiter->judge, 0);
	return suspect;
}

static bool is_ours(const struct takeover_query *query)
{
	return query->record.location.boot_id == query->arbiter->mirror->hello.boot_id;
}

/* A room is given up no sooner than `lost_after_s` after its players began to ask, or thereabouts.
 */
static uint64_t known_for_ms(const struct takeover_query *query)
{
	uint64_t lost_ms =
		query->first_ms + (uint64_t)query->arbiter->config->node.lost_after_s * MS_PER_S;
	bool may_be_lost = monotonic_ms() + RECORD_KNOWN_MS > lost_ms;
	return query->knowledge <= ROOM_MISSING || may_be_lost ? LOSS_KNOWN_MS : RECORD_KNOWN_MS;
}

static void learn(struct takeover_query *query, enum knowledge knowledge)
{
	if (query->suspect)
		LIST_REMOVE(query, at_suspect);
	query->suspect = NULL;
	if (knowledge != ROOM_MISSING)
		forgotten_room_clear(&query->forgotten);
	query->knowledge = knowledge;
	query->has_deadline &= knowledge == ROOM_LOCATED && is_ours(query);
	query->known_until_ms =
		knowledge == ROOM_UNKNOWN ? 0 : monotonic_ms() + known_for_ms(query);
	if (knowledge == ROOM_LOCATED && !is_ours(query)) {
		query->suspect = suspect_at(query->arbiter, &query->record.location);
		LIST_INSERT_HEAD(&query->suspect->queries, query, at_suspect);
	}
}

static bool has_arrived(const struct takeover_query *query)
{
	return rooms_find(&query->arbiter->mirror->rooms, query->key.instance);
}

static struct room_needs needs_in(const struct room_record *record)
{
	return needs_of(record->seats, record->reserved_kb, record->labels);
}

static bool can_adopt(const struct takeover_arbiter *arbiter, unsigned core,
		      const struct room_record *record)
{
	const struct core_counters *counters = &stats_newest(&arbiter->mirror->stats)->cores[core];
	struct space space = {counters->rooms_free, counters->seats_free,
			      counters->history_kb_free};
	struct room_needs needs = needs_in(record);

	return lease_health(arbiter->lease).healthy && space_holds(space, needs.space) &&
	       labels_include(&arbiter->config->node.labels, &needs.labels);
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

/* Players who missed a move ask the nodes that they knew, and would set the match back. */
static bool yields_to_standby(struct takeover_query *query)
{
	const struct room_record *record = &query->record;
	if (query->claimed_epoch >= record->epoch || record_is(record, "adopting") ||
	    !*record->standby || strcmp(record->standby, query->arbiter->config->node.name) == 0)
		return false;
	if (query->yielded_epoch != record->epoch)
		query->yields_until_ms = monotonic_ms() + STANDBY_HEAD_START_MS;
	query->yielded_epoch = record->epoch;
	return monotonic_ms() < query->yields_until_ms;
}

/*
 * For a room that nobody runs. Just after a rollback that may be untrue, or the room may have been
 * given up: the node that knows has yet to say so.
 */
static enum takeover_decision seek_space(struct takeover_query *query)
{
	if (query->claimed_epoch && !has_arrived(query) &&
	    !lease_saw_stall(query->arbiter->lease) && !yields_to_standby(query))
		enqueue(query, STEP_ASSIGN, false);
	return TAKEOVER_WAIT;
}

static enum takeover_decision consider_own(struct takeover_query *query)
{
	if (query->record.location.core != query->key.core)
		return TAKEOVER_REDIRECT;
	if (!record_is(&query->record, "adopting") || query->step == STEP_ASSIGN)
		return TAKEOVER_WAIT;
	/* The core may have filled up since it was named, as when many rooms come at once. */
	query->has_deadline &= can_adopt(query->arbiter, query->key.core, &query->record);
	return query->has_deadline ? TAKEOVER_ADOPT : seek_space(query);
}

/* After a rollback, the record's epoch may be no higher than one that players have played in. */
static bool is_worth_following(const struct takeover_query *query)
{
	return query->record.epoch > query->claimed_epoch ||
	       (query->suspect->holds_lease &&
		monotonic_ms() - query->first_ms >= ANY_EPOCH_AFTER_MS);
}

static enum takeover_decision consider_absent(struct takeover_query *query)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	if (!lease_is_fresh(arbiter->lease) || !lease_trusts_directory(arbiter->lease))
		return TAKEOVER_WAIT;
	if (query->knowledge == ROOM_ENDED)
		return TAKEOVER_NO_SUCH_ROOM;
	return forgotten_room_decide(&query->forgotten, arbiter->lease, query->claimed_epoch,
				     arbiter->described_ms);
}

static enum takeover_decision consider(struct takeover_query *query)
{
	if (query->knowledge == ROOM_UNKNOWN)
		return TAKEOVER_WAIT;
	if (query->knowledge <= ROOM_MISSING)
		return consider_absent(query);
	if (query->knowledge == ROOM_OWNERLESS)
		return seek_space(query);
	if (!query->suspect)
		return consider_own(query);
	if (query->suspect->is_dead)
		seek_space(query);
	return query->step != STEP_ASSIGN && is_worth_following(query) ? TAKEOVER_REDIRECT
								       : TAKEOVER_WAIT;
}

static void tell(const struct takeover_query *query, enum takeover_decision kind)
{
	struct ipc_takeover_decision decision = {.kind = kind};
	if (kind == TAKEOVER_REDIRECT || kind == TAKEOVER_ADOPT)
		decision.room_node = record_room_node(&query->record);
	memcpy(decision.room_node.instance, query->key.instance, INSTANCE_BYTES);
	dataplane_tell(query->arbiter->mirror->link, IPC_TAKEOVER_DECISION, query->key.core,
		       BYTES_OF(decision));
}

static void send_window(struct takeover_arbiter *arbiter);

/* A step that changed nothing is tried again at the players' next request, and not at once. */
static void end_step(struct takeover_query *query, bool has_changed)
{
	query->step = STEP_NONE;
	query->arbiter->in_flight--;
	if (has_changed && query->arbiter->mirror->complete)
		tell(query, consider(query));
}

static void note_lease(struct suspect *suspect, bool is_held, uint64_t asked_ms)
{
	suspect->holds_lease = is_held;
	suspect->is_dead &= !is_held;
	suspect->asked_ms = asked_ms;
	suspect->refresh_ms = monotonic_ms() + LEASE_KNOWN_MS;
}

static void on_located(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	struct takeover_arbiter *arbiter = query->arbiter;
	enum ownership ownership = reply ? SCRIPT_RESULT(reply, OWNERSHIPS) : OWNER_UNKNOWN;
	bool found =
		ownership <= OWNER_GONE && record_read_run(&query->record, reply_text(reply, 1));

	if ((ownership == OWNER_ENDED || ownership == OWNER_NONE) &&
	    lease_trusts_directory(arbiter->lease)) {
		learn(query, ownership == OWNER_ENDED ? ROOM_ENDED : ROOM_MISSING);
	} else if (!found || (is_ours(query) && has_arrived(query))) {
		learn(query, ROOM_UNKNOWN);
	} else {
		/* One room can be gone from a dataplane whose others play on. */
		learn(query, ownership == OWNER_GONE ? ROOM_OWNERLESS : ROOM_LOCATED);
	}
	if (query->suspect)
		note_lease(query->suspect, ownership == OWNER_HOLDS, query->sent_ms);
	end_step(query, true);
	send_window(arbiter);
}

static void on_assigned(void *context, const redisReply *reply)
{
	struct takeover_query *query = context;
	bool assigned = reply && record_read_run(&query->record, reply_text(reply, 0));
	query->has_deadline = assigned;
	learn(query, assigned ? ROOM_LOCATED : ROOM_UNKNOWN);
	/* Redis keeps the room for this node until `lost_after_s` from now. */
	if (assigned && is_ours(query))
		query->known_until_ms =
			query->sent_ms +
			(uint64_t)query->arbiter->config->node.lost_after_s * MS_PER_S / 2;
	end_step(query, assigned);
	send_window(query->arbiter);
}

static void assign(struct takeover_query *query, const struct location *to)
{
	uint32_t silent_epoch = query->record.epoch;
	bool is_renewal = record_is(&query->record, "adopting") && is_ours(query) &&
			  to->boot_id == query->record.location.boot_id &&
			  to->core == query->record.location.core;
	/* The players know of a later run than Redis if it lost writes. */
	uint32_t epoch = (uint32_t)max(query->claimed_epoch + 1, silent_epoch + !is_renewal);
	char *request = allocate_text("%u\t%s\t%s\t%u\t%s", silent_epoch, to->node,
				      boot_to_text(to->boot_id).text, epoch, core_to_text(to).text);

	session_batch(query->arbiter->redis, SCRIPT_adopt,
		      (struct batch_item){
			      .values = WORDS(instance_to_text(query->key.instance).text, request),
			      on_assigned,
			      query});
	free(request);
}

/* The core that was asked, else another here, else another node. */
static bool find_space(const struct takeover_query *query, struct location *found)
{
	const struct takeover_arbiter *arbiter = query->arbiter;
	unsigned cores = arbiter->mirror->stats.core_count;
	for (unsigned i = 0; i < cores; i++) {
		unsigned core = (query->key.core + i) % cores;
		if (can_adopt(arbiter, core, &query->record)) {
			*found = location_here(arbiter->mirror, core);
			return true;
		}
	}
	char excluded[sizeof(config_name) + 1];
	format_into(excluded, sizeof excluded, "%s\t",
		    query->suspect ? query->suspect->core.node : "");
	struct room_needs needs = needs_in(&query->record);
	const struct peer_node *peer = peers_choose_target(arbiter->peers, &needs, excluded);
	if (peer)
		*found = peer_location_for(peer, query->key.instance);
	return peer;
}

static void locate(struct takeover_query *query)
{
	struct takeover_arbiter *arbiter = query->arbiter;
	forgotten_room_put_back(&query->forgotten, arbiter->lease);
	session_batch(
		arbiter->redis, SCRIPT_locate,
		(struct batch_item){.values = WORDS(instance_to_text(query->key.instance).text),
				    on_located,
				    query});
}

static void take_step(struct takeover_query *query)
{
	struct takeover_arbiter *arbiter = query->arbiter;
	bool is_fresh = lease_is_fresh(arbiter->lease);
	struct location target;

	arbiter->in_flight++;
	query->sent_ms = monotonic_ms();
	if (is_fresh && query->step == STEP_LOCATE)
		locate(query);
	else if (is_fresh && query->knowledge >= ROOM_LOCATED && find_space(query, &target))
		assign(query, &target);
	else
		end_step(query, false);
}

static void send_window(struct takeover_arbiter *arbiter)
{
	while (!STAILQ_EMPTY(&arbiter->queue) && arbiter->in_flight < IN_FLIGHT_MAX) {
		struct takeover_query *query = STAILQ_FIRST(&arbiter->queue);
		STAILQ_REMOVE_HEAD(&arbiter->queue, in_queue);
		take_step(query);
	}
}

/* Through any one of its rooms. */
static void ask_about_lease(struct suspect *suspect)
{
	struct takeover_query *query = LIST_FIRST(&suspect->queries);
	while (query && query->step)
		query = LIST_NEXT(query, at_suspect);
	suspect->refresh_ms = monotonic_ms() + LEASE_KNOWN_MS;
	if (query)
		enqueue(query, STEP_LOCATE, true);
}

static void seek_space_if_at(const void *node, VISIT visit, void *suspect)
{
	struct takeover_query *query = *(struct takeover_query *const *)node;
	if ((visit == postorder || visit == leaf) && query->suspect == suspect)
		seek_space(query);
}

static void judge(struct takeover_arbiter *arbiter, struct suspect *suspect)
{
	bool was_dead = suspect->is_dead;

	suspect->is_dead = probes_find_dead(arbiter->probes, &suspect->core, suspect->holds_lease,
					    suspect->asked_ms);
	if (monotonic_ms() >= suspect->refresh_ms)
		ask_about_lease(suspect);
	if (!suspect->is_dead || was_dead)
		return;
	/* So that it is not chosen as the standby of its own rooms. */
	peers_refresh(arbiter->peers);
	/* In the order of Redis's index, whose walks then stay in its cache. */
	for (size_t i = 0; i < COUNT_OF(arbiter->by_room.trees); i++)
		twalk_r(arbiter->by_room.trees[i], seek_space_if_at, suspect);
}

static void judge_suspects(void *context)
{
	struct takeover_arbiter *arbiter = context;
	for (struct suspect *suspect = LIST_FIRST(&arbiter->suspects), *next; suspect;
	     suspect = next) {
		next = LIST_NEXT(suspect, link);
		if (LIST_EMPTY(&suspect->queries)) {
			LIST_REMOVE(suspect, link);
			free(suspect);
		} else {
			judge(arbiter, suspect);
		}
	}
	send_window(arbiter);
	if (!LIST_EMPTY(&arbiter->suspects))
		timer_set(arbiter->judge, JUDGE_EVERY_MS);
}

void takeover_decide(struct takeover_arbiter *arbiter, unsigned core,
		     const struct ipc_takeover_request *request)
{
	struct takeover_query *query = find_query(arbiter, request->instance, core);
	uint64_t now_ms = monotonic_ms();
	if (!query) {
		query = allocate_zeroed(sizeof *query);
		*query = (struct takeover_query){
			.key.core = core, .arbiter = arbiter, .first_ms = now_ms};
		memcpy(query->key.instance, request->instance, INSTANCE_BYTES);
		must(tsearch(query, instance_tree(&arbiter->by_room, query->key.instance),
			     compare_keys));
		LIST_INSERT_HEAD(&arbiter->queries, query, link);
	}
	if (now_ms - query->heard_ms > UNASKED_MS || !arbiter->mirror->complete)
		learn(query, ROOM_UNKNOWN);
	query->heard_ms = now_ms;
	query->claimed_epoch = request->epoch;

	/* First, or a search for space would always take its turn. */
	if (now_ms >= query->known_until_ms && arbiter->mirror->complete)
		enqueue(query, STEP_LOCATE, false);
	/* Always at once, even while Redis hangs: players without a decision are turned away. */
	tell(query, consider(query));
	send_window(arbiter);
}

void takeover_take_description(struct takeover_arbiter *arbiter, unsigned core,
			       const struct ipc_evidence *evidence)
{
	struct takeover_query *query = find_query(arbiter, evidence->room.identity.instance, core);
	if (!query || query->knowledge != ROOM_MISSING)
		return;
	forgotten_room_describe(&query->forgotten, arbiter->mirror, evidence);
	query->known_until_ms = 0;
	if (forgotten_room_is_recent(&query->forgotten, arbiter->lease))
		arbiter->described_ms = monotonic_ms();
}

void takeover_note_arrival(struct takeover_arbiter *arbiter, const struct local_room *room)
{
	struct takeover_query *query = find_query(arbiter, room->identity.instance, room->core);
	if (query)
		learn(query, ROOM_UNKNOWN);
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
		tdelete(query, instance_tree(&arbiter->by_room, query->key.instance), compare_keys);
		LIST_REMOVE(query, link);
		learn(query, ROOM_UNKNOWN);
		free(query);
	}
}

void takeover_start(struct takeover_arbiter *arbiter, struct event_base *loop)
{
	STAILQ_INIT(&arbiter->queue);
	arbiter->judge = timer_new(loop, judge_suspects, arbiter);
	timer_repeat(loop, UNASKED_MS, forget_unasked, arbiter);
}
