#include "tests/sim/fleet.h"

#include <stdlib.h>

#include "rooms/lifecycle/create.h"
#include "tests/sim/disk.h"

enum { STEP_US = 5 * US_PER_MS, LEASE_US = 1500 * US_PER_MS };

static struct agent *agent_of(const struct node *node)
{
	return &node->world->fleet->agents[node->index];
}

static bool reaches_redis(const struct node *node)
{
	return node->engine && node->world->now_us >= agent_of(node)->redis_cut_until_us;
}

static const uint8_t *instance_of(const struct fleet *fleet)
{
	return fleet->match->description.identity.instance;
}

static struct room *room_on(const struct node *node)
{
	return node->engine ? room_find(node->engine, instance_of(node->world->fleet)) : NULL;
}

static enum engine_error send_room_node(struct node *node, enum ipc_type type, uint32_t epoch,
					const struct node *where, enum takeover_decision decision)
{
	struct ipc_takeover_decision message = {{.epoch = epoch}, decision};
	memcpy(message.room_node.instance, instance_of(node->world->fleet), INSTANCE_BYTES);
	if (where)
		message.room_node.node = node_addresses_of(where);
	struct writer writer = control_begin(type);
	write_bytes(&writer, &message, sizeof message);
	return control_send(node, &writer);
}

static enum engine_error send_command(struct node *node, enum ipc_type type)
{
	struct room_command command = {0};
	memcpy(command.instance, instance_of(node->world->fleet), INSTANCE_BYTES);
	struct writer writer = control_begin(type);
	write_bytes(&writer, &command, sizeof command);
	return control_send(node, &writer);
}

static enum engine_error send_handover(struct fleet *fleet)
{
	memcpy(fleet->handover + offsetof(struct ipc_handover, epoch), &fleet->drain_epoch,
	       sizeof fleet->drain_epoch);
	struct writer writer = control_begin(IPC_ADOPT);
	write_bytes(&writer, fleet->handover, fleet->handover_size);
	return control_send(fleet->to, &writer);
}

bool fleet_take_message(struct node *node, enum ipc_type type, struct reader *body)
{
	struct fleet *fleet = node->world->fleet;
	struct ipc_takeover_request request;
	if (type == IPC_TAKEOVER_REQUEST) {
		read_into(body, &request, sizeof request);
		agent_of(node)->asked = true;
		agent_of(node)->asked_epoch = request.epoch;
	} else if (type == IPC_HANDOVER) {
		fleet->handover_size = reader_left(body);
		read_into(body, fleet->handover, fleet->handover_size);
	} else if (type != IPC_RECORDS) {
		return type == IPC_ROOM && node != fleet->match->owner;
	}
	return true;
}

static void name_owner(struct fleet *fleet, struct node *node, uint32_t epoch)
{
	fleet->match->owner = node;
	fleet->owner_boot = node->boot_id;
	fleet->epoch = epoch;
	fleet->standby = NULL;
}

static bool owner_lives(const struct fleet *fleet)
{
	return fleet->match->owner->engine && fleet->match->owner->boot_id == fleet->owner_boot;
}

static bool lease_is_held(const struct fleet *fleet)
{
	const struct node *owner = fleet->match->owner;
	return owner->boot_id == fleet->owner_boot &&
	       fleet->world->now_us < agent_of(owner)->lease_until_us;
}

static void watch_owner(struct fleet *fleet, struct agent *agent)
{
	struct world *world = fleet->world;
	if (agent->watched_boot != fleet->owner_boot)
		agent->policy = (struct takeover_policy){0};
	agent->watched_boot = fleet->owner_boot;
	bool reachable = owner_lives(fleet) &&
			 world->now_us >= agent_of(fleet->match->owner)->probe_cut_until_us;
	if (takeover_policy_take_probe(&agent->policy, world->now_us) && reachable &&
	    !random_chance(&world->random, 0.2))
		takeover_policy_note_answer(&agent->policy);
}

/* Healthy is alive, and either in touch with Redis or within the standby's reach. */
static void check_owner_is_unhealthy(const struct fleet *fleet)
{
	const struct agent *owner = agent_of(fleet->match->owner);
	uint64_t now_us = fleet->world->now_us;
	CHECK(fleet->world, !owner_lives(fleet) || (now_us <= owner->redis_cut_until_us + STEP_US &&
						    now_us < owner->probe_cut_until_us + MS(300)));
}

static enum takeover_decision decide_takeover(struct fleet *fleet, struct node *node)
{
	struct agent *agent = agent_of(node);
	uint64_t now_us = fleet->world->now_us;
	if (!reaches_redis(node))
		return TAKEOVER_WAIT;
	if (fleet->match->closed)
		return TAKEOVER_NO_SUCH_ROOM;
	if (node == fleet->match->owner && owner_lives(fleet))
		return agent->asked_epoch ? TAKEOVER_ADOPT : TAKEOVER_WAIT;
	bool held = lease_is_held(fleet);
	takeover_policy_note_lease(&agent->policy, held, now_us);
	if (!agent->asked_epoch || !takeover_policy_may_adopt(&agent->policy, now_us))
		return held ? TAKEOVER_REDIRECT : TAKEOVER_WAIT;
	check_owner_is_unhealthy(fleet);
	name_owner(fleet, node, (uint32_t)max(fleet->epoch, agent->asked_epoch) + 1);
	fleet->failovers++;
	return TAKEOVER_ADOPT;
}

static void choose_standby(struct fleet *fleet)
{
	struct node *owner = fleet->match->owner;
	if (fleet->standby && fleet->world->now_us < agent_of(fleet->standby)->lease_until_us)
		return;
	for (unsigned i = 1; i < WORLD_NODES_MAX; i++) {
		struct node *node = &fleet->world->nodes[(owner->index + i) % WORLD_NODES_MAX];
		if (fleet->world->now_us < agent_of(node)->lease_until_us) {
			fleet->standby = node;
			send_room_node(owner, IPC_STANDBY, 0, node, 0);
			send_command(owner, IPC_DESCRIBE);
			return;
		}
	}
}

static void run_agent(struct fleet *fleet, struct node *node)
{
	struct agent *agent = agent_of(node);
	const struct room *room = room_on(node);
	if (reaches_redis(node)) {
		agent->lease_until_us = fleet->world->now_us + LEASE_US;
		bool runs_here = room && room->state < ROOM_CLOSED;
		if (runs_here && node == fleet->match->owner && room->run.epoch >= fleet->epoch) {
			fleet->epoch = room->run.epoch;
			choose_standby(fleet);
		} else if (runs_here && room->run.epoch <= fleet->epoch &&
			   !(fleet->drain_step && node == fleet->from)) {
			send_room_node(
				node, IPC_MOVED, (uint32_t)max(fleet->epoch, room->run.epoch + 1),
				node == fleet->match->owner || room->run.epoch == fleet->epoch
					? NULL
					: fleet->match->owner,
				0);
		} else if (runs_here && !room->freeze && !fleet->drain_step &&
			   !lease_is_held(fleet)) {
			/* As claim.lua does for a handover whose sender died before its commit. */
			name_owner(fleet, node, room->run.epoch);
		}
	}
	watch_owner(fleet, agent);
	if (agent->asked) {
		agent->asked = false;
		enum takeover_decision decision = decide_takeover(fleet, node);
		send_room_node(node, IPC_TAKEOVER_DECISION, fleet->epoch, fleet->match->owner,
			       decision);
	}
}

void fleet_drain(struct fleet *fleet, struct node *to)
{
	if (!fleet_is_steady(fleet) || to == fleet->match->owner || !reaches_redis(to))
		return;
	fleet->from = fleet->match->owner;
	fleet->from_boot = fleet->from->boot_id;
	fleet->to = to;
	fleet->to_boot = to->boot_id;
	fleet->drain_epoch = fleet->epoch + 1;
	fleet->drain_step = DRAIN_FREEZE;
}

static bool take_drain_step(struct fleet *fleet)
{
	switch (fleet->drain_step++) {
	case DRAIN_FREEZE:
		return !send_command(fleet->from, IPC_FREEZE);
	case DRAIN_ADOPT:
		return !send_handover(fleet);
	case DRAIN_COMMIT:
		if (fleet->epoch + 1 != fleet->drain_epoch)
			return false;
		name_owner(fleet, fleet->to, fleet->drain_epoch);
		fleet->drains++;
		return true;
	default:
		send_room_node(fleet->from, IPC_MOVED, fleet->drain_epoch, fleet->to, 0);
		return false;
	}
}

static void run_drain(struct fleet *fleet)
{
	bool both_there = reaches_redis(fleet->from) && fleet->from->boot_id == fleet->from_boot &&
			  reaches_redis(fleet->to) && fleet->to->boot_id == fleet->to_boot;
	if (both_there && take_drain_step(fleet))
		return;
	fleet->drain_step = DRAIN_IDLE;
	if (fleet->match->owner == fleet->from)
		send_command(fleet->from, IPC_THAW);
	const struct room *copy = room_on(fleet->to);
	if (fleet->match->owner != fleet->to && copy && copy->freeze) {
		send_room_node(fleet->to, IPC_MOVED, fleet->drain_epoch + 1, NULL, 0);
		send_command(fleet->to, IPC_RELEASE);
	}
}

uint64_t fleet_deadline(const struct fleet *fleet)
{
	return fleet->step_at_us;
}

void fleet_step(struct fleet *fleet)
{
	fleet->step_at_us = fleet->world->now_us + STEP_US;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		if (fleet->world->nodes[i].engine)
			run_agent(fleet, &fleet->world->nodes[i]);
	if (fleet->drain_step)
		run_drain(fleet);
}

bool fleet_is_steady(const struct fleet *fleet)
{
	const struct room *room = owner_lives(fleet) ? match_room(fleet->match) : NULL;
	return room && room->state < ROOM_CLOSED && !room->freeze && !fleet->drain_step;
}

struct fleet *fleet_start(struct match *match, unsigned node_count)
{
	struct world *world = match->world;
	struct fleet *fleet = world->fleet = calloc(1, sizeof *fleet);
	fleet->world = world;
	fleet->match = match;
	match->may_fork = true;
	name_owner(fleet, match->owner, 1);
	for (unsigned i = 1; i < node_count; i++)
		node_boot(&world->nodes[i]);
	world_run(world, 2 * (uint64_t)STEP_US);
	return fleet;
}

bool fleet_serves_files(const struct fleet *fleet, const struct node *node)
{
	return reaches_redis(node) && fleet->world->now_us >= agent_of(node)->probe_cut_until_us;
}

bool fleet_read_replay(struct fleet *fleet)
{
	struct match *match = fleet->match;
	if (!disk_is_whole(match))
		return false;
	disk_play(match);
	CHECK(fleet->world, match->next_record == match->description.records);
	return true;
}
