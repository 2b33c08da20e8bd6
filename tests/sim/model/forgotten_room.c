#include "tests/sim/fleet.h"

enum { WAIT_MS_MAX = 10000 };

static bool is_recent(const struct agent *agent)
{
	return takeover_policy_is_recent(agent->query.forgotten.owned_ms,
					 agent_now_us(agent) / US_PER_MS);
}

enum takeover_decision forgotten_room_decide(struct agent *agent)
{
	struct forgotten_room *room = &agent->query.forgotten;
	uint64_t now_us = agent_now_us(agent);
	uint64_t wait_us = min(agent->fleet->redis.lost_after_us, MS(WAIT_MS_MAX));
	if (agent->query.claimed_epoch && !room->wait_until_us)
		room->wait_until_us = now_us + wait_us;
	if (room->owner.node) {
		bool may_run = now_us < room->wait_until_us ||
			       room->owner.boot_id != agent->dataplane.boot_id;
		return may_run && is_recent(agent) ? TAKEOVER_WAIT : TAKEOVER_NO_SUCH_ROOM;
	}
	if (now_us < room->wait_until_us)
		return TAKEOVER_DESCRIBE;
	return agent->lease.rejoined_us && now_us < agent->lease.rejoined_us + wait_us
		       ? TAKEOVER_WAIT
		       : TAKEOVER_NO_SUCH_ROOM;
}

void forgotten_room_put_back(struct agent *agent, struct redis *redis)
{
	const struct forgotten_room *room = &agent->query.forgotten;
	if (is_recent(agent) && lease_trusts_directory(agent) && !lease_saw_stall(agent))
		redis_put_back(redis, agent->node, room->owner, room->epoch,
			       probes_find_dead(agent, room->owner, false, agent_now_us(agent)));
}
