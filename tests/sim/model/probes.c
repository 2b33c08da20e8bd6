#include "tests/sim/fleet.h"

enum { PROBING_MS = 1500 };

static const double PROBE_LOSS = 0.2;

void probes_step(struct agent *agent)
{
	struct world *world = agent->node->world;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++) {
		struct probe_target *target = &agent->probes[i];
		const struct node *node = &world->nodes[i];
		if (world->now_us < target->until_us &&
		    takeover_policy_take_probe(&target->policy, world->now_us) && node->engine &&
		    node->boot_id == target->boot_id &&
		    world->now_us >= agent->fleet->agents[i].probe_cut_until_us &&
		    !random_chance(&world->random, PROBE_LOSS))
			takeover_policy_note_answer(&target->policy);
	}
}

bool probes_find_dead(struct agent *agent, struct location location, bool lease_held,
		      uint64_t asked_us)
{
	struct probe_target *target = &agent->probes[location.node->index];
	uint64_t now_us = agent_now_us(agent);
	if (target->boot_id != location.boot_id || now_us >= target->until_us)
		*target = (struct probe_target){.boot_id = location.boot_id};
	target->until_us = now_us + MS(PROBING_MS);
	takeover_policy_note_lease(&target->policy, lease_held, asked_us);
	return takeover_policy_may_adopt(&target->policy, now_us);
}
