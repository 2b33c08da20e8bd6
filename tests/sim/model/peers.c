#include "tests/sim/fleet.h"

enum { REFRESH_EVERY_MS = 250, REFRESH_MS_PER_NODE = 100 };

void peers_refresh(struct agent *agent)
{
	const struct redis *redis = agent_redis(agent);
	struct peers *peers = &agent->peers;
	if (!redis)
		return;
	peers->version = redis_fleet_version(redis);
	peers->due_us = agent_now_us(agent) + MS(REFRESH_EVERY_MS);
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++) {
		const struct node *node = &redis->world->nodes[i];
		const struct profile *profile = &redis->data.nodes[i].profile;
		peers->nodes[i] = (struct peer_node){
			node != agent->node && redis_is_live(redis, node) && profile->healthy,
			profile->has_space, profile->boot_id};
		peers->due_us += redis->data.nodes[i].is_known ? MS(REFRESH_MS_PER_NODE) : 0;
	}
	if (lease_trusts_directory(agent) && !lease_saw_stall(agent))
		standbys_shed(agent);
	standbys_protect(agent);
}

void peers_review(struct agent *agent)
{
	if (agent->peers.version != redis_fleet_version(&agent->fleet->redis) ||
	    agent_now_us(agent) >= agent->peers.due_us)
		peers_refresh(agent);
}

struct node *peers_choose_target(const struct agent *agent, const struct node *excluded)
{
	for (unsigned i = 1; i < WORLD_NODES_MAX; i++) {
		struct node *node = node_after(agent->node, i);
		const struct peer_node *peer = &agent->peers.nodes[node->index];
		if (node != excluded && peer->is_candidate && peer->has_space)
			return node;
	}
	return NULL;
}
