#include "tests/sim/fleet.h"

uint64_t agent_now_us(const struct agent *agent)
{
	return agent->node->world->now_us;
}

bool agent_is_running(const struct agent *agent)
{
	return agent->node->engine || agent->outlives_dataplane;
}

bool agent_reaches_redis(const struct agent *agent)
{
	return agent_is_running(agent) && redis_is_up(&agent->fleet->redis) &&
	       agent_now_us(agent) >= agent->redis_cut_until_us;
}

struct redis *agent_redis(const struct agent *agent)
{
	return agent->lease.held && agent_reaches_redis(agent) ? &agent->fleet->redis : NULL;
}

enum engine_error agent_command(struct agent *agent, enum ipc_type type)
{
	struct room_command command = {0};
	memcpy(command.instance, fleet_instance(agent->fleet), INSTANCE_BYTES);
	struct writer writer = control_begin(type);
	write_bytes(&writer, &command, sizeof command);
	return control_send(agent->node, &writer);
}

void agent_tell(struct agent *agent, enum ipc_type type, uint32_t epoch, const struct node *where,
		enum takeover_decision decision)
{
	struct ipc_takeover_decision message = {{.epoch = epoch}, decision};
	memcpy(message.room_node.instance, fleet_instance(agent->fleet), INSTANCE_BYTES);
	if (where)
		message.room_node.node = node_addresses_of(where);
	struct writer writer = control_begin(type);
	write_bytes(&writer, &message, sizeof message);
	control_send(agent->node, &writer);
}

void agent_step(struct agent *agent)
{
	if (!agent_reaches_redis(agent))
		agent->away_us = agent_now_us(agent);
	if (!agent_is_running(agent)) {
		if (agent->dataplane.boot_id)
			*agent = (struct agent){agent->fleet, agent->node,
						.redis_cut_until_us = agent->redis_cut_until_us,
						.probe_cut_until_us = agent->probe_cut_until_us};
		return;
	}
	mirror_step(agent);
	lease_step(agent);
	directory_step(agent);
	probes_step(agent);
	takeover_step(agent);
	reaper_step(agent);
}
