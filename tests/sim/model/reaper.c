#include "tests/sim/fleet.h"

enum { PROBE_WAIT_MS = 1200, LAST_TURN_MS = 3700, MARGIN_MS = 20 };

/* It is probed at each turn. The last probing is timed to end just after the room's time is up. */
void reap_node(struct agent *agent, struct node *dead)
{
	const struct redis *redis = &agent->fleet->redis;
	uint64_t due_us = redis_reap_node(redis, dead);
	if (due_us == NEVER || agent->reaper.reap_at_us)
		return;
	if (due_us >= agent_now_us(agent) + MS(LAST_TURN_MS))
		due_us = 0;
	due_us = max(due_us + MS(MARGIN_MS), agent_now_us(agent) + MS(PROBE_WAIT_MS));
	agent->reaper =
		(struct reaper){redis->data.record.location,
				.probe_at_us = due_us - MS(PROBE_WAIT_MS), .reap_at_us = due_us};
}

void reap_overdue_room(struct agent *agent, struct redis *redis)
{
	uint64_t serial = ++agent->fleet->last_serial;
	directory_keep_loss(agent, redis_expire(redis, agent->node, serial), serial);
}

static void reap_room(struct agent *agent, struct redis *redis)
{
	uint64_t serial = ++agent->fleet->last_serial;
	directory_keep_loss(agent, redis_reap_rooms(redis, agent->node, agent->reaper.dead, serial),
			    serial);
}

void reaper_step(struct agent *agent)
{
	struct reaper *reaper = &agent->reaper;
	uint64_t now_us = agent_now_us(agent);

	if (reaper->probe_at_us && now_us >= reaper->probe_at_us) {
		reaper->probe_at_us = 0;
		probes_find_dead(agent, reaper->dead, false, now_us);
	}
	if (reaper->reap_at_us && now_us >= reaper->reap_at_us) {
		reaper->reap_at_us = 0;
		reaper->is_sent = probes_find_dead(agent, reaper->dead, false, now_us);
		if (!reaper->is_sent && agent_redis(agent))
			redis_note_alive(agent_redis(agent), reaper->dead.node);
	}
	if (reaper->is_sent && agent_redis(agent))
		reap_room(agent, agent_redis(agent));
	reaper->is_sent &= agent->lease.held && !agent_redis(agent);
}
