#include "tests/sim/fleet.h"

enum { HEARTBEAT_MS = 500, FRESH_MS = 900, SETTLE_MS = 1500 };
enum { REDIS_SILENCE_MS = 3000 };

bool lease_is_fresh(const struct agent *agent)
{
	return agent->lease.held && agent_now_us(agent) - agent->lease.answered_us < MS(FRESH_MS);
}

bool lease_saw_stall(const struct agent *agent)
{
	return !lease_is_fresh(agent) || agent_now_us(agent) < agent->lease.recovered_us;
}

bool lease_trusts_directory(const struct agent *agent)
{
	return agent->lease.held && agent_now_us(agent) >= agent->lease.trusted_us;
}

static void renew(struct agent *agent)
{
	struct lease *lease = &agent->lease;
	struct redis *redis = &agent->fleet->redis;
	uint64_t now_us = agent_now_us(agent);
	bool joined = !lease->held;
	struct heartbeat heartbeat = redis_heartbeat(redis, agent->node, agent->dataplane, joined);

	if (!lease_is_fresh(agent))
		lease->recovered_us = now_us + MS(HEARTBEAT_MS);
	if (heartbeat.result == LEASE_NEW || joined)
		lease->trusted_us = now_us + MS(SETTLE_MS);
	if (lease->answered_us && (heartbeat.result == LEASE_NEW || joined))
		lease->rejoined_us = now_us;
	lease->held = true;
	lease->told = agent->dataplane;
	lease->answered_us = now_us;
	lease->waiting_since_us = 0;

	peers_review(agent);
	if (joined || heartbeat.result != LEASE_RENEWED ||
	    heartbeat.edits != agent->directory.edits)
		directory_review(agent, &heartbeat);
	if (heartbeat.overdue)
		reap_overdue_room(agent, redis);
	if (heartbeat.dead && lease_trusts_directory(agent))
		reap_node(agent, heartbeat.dead);
}

static bool is_heartbeat_due(const struct agent *agent)
{
	const struct lease *lease = &agent->lease;
	return lease->waiting_since_us || lease->told.healthy != agent->dataplane.healthy ||
	       lease->told.has_space != agent->dataplane.has_space ||
	       agent_now_us(agent) - lease->answered_us >= MS(HEARTBEAT_MS);
}

static void fail_session(struct agent *agent)
{
	agent->lease.retry_at_us = agent_now_us(agent) + (agent->lease.held ? 0 : MS(RETRY_MS));
	agent->lease.held = false;
}

void lease_step(struct agent *agent)
{
	struct lease *lease = &agent->lease;
	uint64_t now_us = agent_now_us(agent);

	if (lease->held && now_us < agent->fleet->redis.down_until_us)
		fail_session(agent);
	if (lease->held ? !is_heartbeat_due(agent) : now_us < lease->retry_at_us)
		return;
	if (agent_reaches_redis(agent))
		renew(agent);
	else if (lease->held && !lease->waiting_since_us)
		lease->waiting_since_us = now_us;
	else if (!lease->held || now_us - lease->waiting_since_us >= MS(REDIS_SILENCE_MS))
		fail_session(agent);
}
