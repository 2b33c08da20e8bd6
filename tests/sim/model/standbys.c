#include "tests/sim/fleet.h"

static bool is_candidate(const struct agent *agent, const struct node *node)
{
	return node && agent->peers.nodes[node->index].is_candidate;
}

static bool has_space(const struct agent *agent, const struct node *node)
{
	return is_candidate(agent, node) && agent->peers.nodes[node->index].has_space;
}

/* One without space if there is no other, since it can still pass players on. */
static struct node *choose(const struct agent *agent)
{
	struct node *standby = agent->room.standby;
	if (has_space(agent, standby))
		return standby;
	struct node *best = peers_choose_target(agent, NULL) ?: standby;
	for (unsigned i = 1; i < WORLD_NODES_MAX && !is_candidate(agent, best); i++)
		best = node_after(agent->node, i);
	return is_candidate(agent, best) ? best : standby;
}

void standbys_shed(struct agent *agent)
{
	agent->room.is_protected &= has_space(agent, agent->room.standby);
}

void standbys_protect(struct agent *agent)
{
	struct local_room *room = &agent->room;
	if (room->presence != PRESENCE_LIVE || room->state >= ROOM_CLOSING || room->is_protected)
		return;
	struct node *standby = choose(agent);
	room->is_protected = has_space(agent, standby);
	if (standby == room->standby)
		return;
	room->standby = standby;
	room->is_stale = true;
	agent_tell(agent, IPC_STANDBY, 0, standby, 0);
}
