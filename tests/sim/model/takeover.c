#include "tests/sim/fleet.h"

enum {
	JUDGE_EVERY_MS = 20,
	LEASE_KNOWN_MS = 80,
	LOSS_KNOWN_MS = 500,
	RECORD_KNOWN_MS = 3000,
	UNASKED_MS = 1500,
	ANY_EPOCH_AFTER_MS = 2000,
};

static bool is_ours(const struct agent *agent)
{
	return agent->query.record.location.boot_id == agent->dataplane.boot_id;
}

static bool has_suspect(const struct agent *agent)
{
	return agent->query.suspect.location.node;
}

static uint64_t known_for_us(const struct agent *agent)
{
	const struct takeover_query *query = &agent->query;
	bool may_be_lost = agent_now_us(agent) + MS(RECORD_KNOWN_MS) >
			   query->first_us + agent->fleet->redis.lost_after_us;
	return MS(query->knowledge <= ROOM_MISSING || may_be_lost ? LOSS_KNOWN_MS
								  : RECORD_KNOWN_MS);
}

static void learn(struct agent *agent, enum knowledge knowledge)
{
	struct takeover_query *query = &agent->query;
	query->knowledge = knowledge;
	if (knowledge != ROOM_MISSING)
		query->forgotten = (struct forgotten_room){0};
	query->has_deadline &= knowledge == ROOM_LOCATED && is_ours(agent);
	query->known_until_us =
		knowledge == ROOM_UNKNOWN ? 0 : agent_now_us(agent) + known_for_us(agent);
	if (knowledge != ROOM_LOCATED || is_ours(agent))
		query->suspect = (struct suspect){0};
	else if (query->suspect.location.boot_id != query->record.location.boot_id)
		query->suspect = (struct suspect){query->record.location, .holds_lease = true};
}

void takeover_note_arrival(struct agent *agent)
{
	learn(agent, ROOM_UNKNOWN);
}

void takeover_take_description(struct agent *agent, const struct ipc_evidence *evidence)
{
	struct takeover_query *query = &agent->query;
	if (query->knowledge != ROOM_MISSING)
		return;
	struct node *owner =
		&agent->node->world->nodes[evidence->owner.addresses.addresses[0].ip[15]];
	query->forgotten.owner = (struct location){owner, evidence->owner.boot_id};
	query->forgotten.epoch = evidence->room.epoch;
	query->forgotten.owned_ms = evidence->owner.unix_ms;
	query->known_until_us = 0;
}

static void enqueue(struct agent *agent, enum query_step step)
{
	if (agent->query.step || !lease_is_fresh(agent))
		return;
	agent->query.step = step;
	agent->query.sent_us = agent_now_us(agent);
}

static enum takeover_decision seek_space(struct agent *agent)
{
	if (agent->query.claimed_epoch && !agent->room.presence && !lease_saw_stall(agent))
		enqueue(agent, STEP_ASSIGN);
	return TAKEOVER_WAIT;
}

static enum takeover_decision consider_own(struct agent *agent)
{
	if (agent->query.record.state != RECORD_ADOPTING || agent->query.step == STEP_ASSIGN)
		return TAKEOVER_WAIT;
	agent->query.has_deadline &= agent->dataplane.has_space;
	return agent->query.has_deadline ? TAKEOVER_ADOPT : seek_space(agent);
}

/* After a rollback, the record's epoch may be no higher than one that the players have played in.
 */
static bool is_worth_following(const struct agent *agent)
{
	const struct takeover_query *query = &agent->query;
	return query->record.epoch > query->claimed_epoch ||
	       (query->suspect.holds_lease &&
		agent_now_us(agent) - query->first_us >= MS(ANY_EPOCH_AFTER_MS));
}

static enum takeover_decision consider_absent(struct agent *agent)
{
	if (!lease_is_fresh(agent) || !lease_trusts_directory(agent))
		return TAKEOVER_WAIT;
	return agent->query.knowledge == ROOM_ENDED ? TAKEOVER_NO_SUCH_ROOM
						    : forgotten_room_decide(agent);
}

static enum takeover_decision consider(struct agent *agent)
{
	struct takeover_query *query = &agent->query;
	if (query->knowledge == ROOM_UNKNOWN)
		return TAKEOVER_WAIT;
	if (query->knowledge <= ROOM_MISSING)
		return consider_absent(agent);
	if (query->knowledge == ROOM_OWNERLESS)
		return seek_space(agent);
	if (!has_suspect(agent))
		return consider_own(agent);
	if (query->suspect.is_dead)
		seek_space(agent);
	return query->step != STEP_ASSIGN && is_worth_following(agent) ? TAKEOVER_REDIRECT
								       : TAKEOVER_WAIT;
}

static void tell(struct agent *agent)
{
	enum takeover_decision decision = consider(agent);
	const struct room_record *record = &agent->query.record;
	if (decision == TAKEOVER_REDIRECT || decision == TAKEOVER_ADOPT)
		agent_tell(agent, IPC_TAKEOVER_DECISION, record->epoch, record->location.node,
			   decision);
	else
		agent_tell(agent, IPC_TAKEOVER_DECISION, 0, NULL, decision);
}

static void locate(struct agent *agent, struct redis *redis)
{
	struct takeover_query *query = &agent->query;
	forgotten_room_put_back(agent, redis);
	enum ownership ownership = redis_locate(redis);

	query->record = redis->data.record;
	if (ownership >= OWNER_ENDED && lease_trusts_directory(agent))
		learn(agent, ownership == OWNER_ENDED ? ROOM_ENDED : ROOM_MISSING);
	else if (ownership >= OWNER_ENDED || (is_ours(agent) && agent->room.presence))
		learn(agent, ROOM_UNKNOWN);
	else
		learn(agent, ownership == OWNER_GONE ? ROOM_OWNERLESS : ROOM_LOCATED);
	query->suspect.holds_lease = ownership == OWNER_HOLDS;
	query->suspect.is_dead &= ownership != OWNER_HOLDS;
	query->suspect.asked_us = query->sent_us;
	query->suspect.refresh_us = agent_now_us(agent) + MS(LEASE_KNOWN_MS);
}

/* This node, else another. False if none has space. */
static bool find_space(const struct agent *agent, struct location *found)
{
	if (agent->dataplane.has_space) {
		*found = (struct location){agent->node, agent->dataplane.boot_id};
		return true;
	}
	struct node *peer = peers_choose_target(agent, agent->query.suspect.location.node);
	if (peer)
		*found = (struct location){peer, agent->peers.nodes[peer->index].boot_id};
	return peer;
}

/* False if nothing has changed. */
static bool assign(struct agent *agent, struct redis *redis)
{
	struct takeover_query *query = &agent->query;
	struct location to;
	if (query->knowledge < ROOM_LOCATED || !find_space(agent, &to))
		return false;
	bool is_renewal =
		query->record.state == RECORD_ADOPTING && is_ours(agent) && to.node == agent->node;
	uint32_t epoch = (uint32_t)max(query->claimed_epoch + 1, query->record.epoch + !is_renewal);
	bool assigned = redis_adopt(redis, agent->node, query->record.epoch, to, epoch);
	query->has_deadline = assigned;
	if (assigned && !is_renewal)
		fleet_note_assigned(agent->fleet, agent, &query->record);
	query->record = redis->data.record;
	learn(agent, assigned ? ROOM_LOCATED : ROOM_UNKNOWN);
	return assigned;
}

static void take_step(struct agent *agent)
{
	struct takeover_query *query = &agent->query;
	struct redis *redis = agent_redis(agent);
	bool has_news = query->step == STEP_LOCATE;

	if (!query->step || (!redis && agent->lease.held))
		return;
	if (!redis)
		learn(agent, ROOM_UNKNOWN);
	else if (query->step == STEP_LOCATE)
		locate(agent, redis);
	else
		has_news = assign(agent, redis);
	query->step = STEP_NONE;
	if (has_news)
		tell(agent);
}

static void judge(struct agent *agent)
{
	struct suspect *suspect = &agent->query.suspect;
	uint64_t now_us = agent_now_us(agent);
	bool was_dead = suspect->is_dead;

	suspect->judge_at_us = now_us + MS(JUDGE_EVERY_MS);
	suspect->is_dead =
		probes_find_dead(agent, suspect->location, suspect->holds_lease, suspect->asked_us);
	if (now_us >= suspect->refresh_us) {
		suspect->refresh_us = now_us + MS(LEASE_KNOWN_MS);
		enqueue(agent, STEP_LOCATE);
	}
	if (!suspect->is_dead || was_dead)
		return;
	peers_refresh(agent);
	seek_space(agent);
}

static void decide(struct agent *agent)
{
	struct takeover_query *query = &agent->query;
	uint64_t now_us = agent_now_us(agent);

	query->is_asked = false;
	query->first_us = query->first_us ?: now_us;
	query->heard_us = now_us;
	/* First, or a search for space would always take its turn. */
	if (now_us >= query->known_until_us)
		enqueue(agent, STEP_LOCATE);
	tell(agent);
}

void takeover_step(struct agent *agent)
{
	struct takeover_query *query = &agent->query;
	uint64_t now_us = agent_now_us(agent);

	if (query->first_us && now_us - query->heard_us > MS(UNASKED_MS)) {
		learn(agent, ROOM_UNKNOWN);
		query->first_us = 0;
	}
	if (query->is_asked)
		decide(agent);
	if (has_suspect(agent) && now_us >= query->suspect.judge_at_us)
		judge(agent);
	take_step(agent);
}
