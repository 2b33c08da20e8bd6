#include "tests/sim/fleet.h"

#include <stdlib.h>

#include "rooms/lifecycle/create.h"
#include "tests/sim/disk.h"

enum { STEP_US = 5 * US_PER_MS, HEARTBEAT_STAGGER_MS = 110 };

const uint8_t *fleet_instance(const struct fleet *fleet)
{
	return fleet->match->description.identity.instance;
}

struct room *fleet_room_on(const struct fleet *fleet, const struct node *node)
{
	return node->engine ? room_find(node->engine, fleet_instance(fleet)) : NULL;
}

bool fleet_take_message(struct node *node, enum ipc_type type, struct reader *body)
{
	struct fleet *fleet = node->world->fleet;
	struct ipc_takeover_request request;
	if (type == IPC_TAKEOVER_REQUEST) {
		read_into(body, &request, sizeof request);
		fleet->agents[node->index].query.is_asked = true;
		fleet->agents[node->index].query.claimed_epoch = request.epoch;
	} else if (type == IPC_EVIDENCE) {
		struct ipc_evidence evidence;
		read_into(body, &evidence, sizeof evidence);
		takeover_take_description(&fleet->agents[node->index], &evidence);
	} else if (type == IPC_HANDOVER) {
		fleet->handover.size = reader_left(body);
		read_into(body, fleet->handover.bytes, fleet->handover.size);
	} else if (type != IPC_RECORDS) {
		return type == IPC_ROOM && node != fleet->match->owner;
	}
	return true;
}

static void name_owner(struct fleet *fleet, struct location owner, uint32_t epoch,
		       struct node *standby)
{
	fleet->match->owner = owner.node;
	fleet->owner_boot = owner.boot_id;
	fleet->epoch = epoch;
	fleet->standby = standby;
}

static bool owner_lives(const struct fleet *fleet)
{
	return fleet->match->owner->engine && fleet->match->owner->boot_id == fleet->owner_boot;
}

/*
 * Healthy is having the latest run, and being in touch with Redis or within the standby's reach.
 * Nobody can probe a run that a rollback has taken out of the record, so there only Redis counts.
 */
static void check_owner_is_unhealthy(const struct fleet *fleet, const struct room_record *replaced)
{
	const struct agent *owner = &fleet->agents[fleet->match->owner->index];
	const struct room *room = owner_lives(fleet) ? match_room(fleet->match) : NULL;
	uint64_t now_us = fleet->world->now_us;
	if (!room || room->state == ROOM_MOVED || room->run.epoch < replaced->epoch)
		return;
	CHECK(fleet->world, now_us <= owner->away_us + MS(RETRY_MS) + STEP_US);
	if (replaced->location.boot_id == fleet->owner_boot)
		CHECK(fleet->world, now_us < owner->probe_cut_until_us + MS(300));
	else
		CHECK(fleet->world, now_us <= owner->redis_cut_until_us + MS(RETRY_MS) + STEP_US);
}

void fleet_note_assigned(struct fleet *fleet, const struct agent *agent,
			 const struct room_record *replaced)
{
	const struct room_record *record = &fleet->redis.data.record;
	check_owner_is_unhealthy(fleet, replaced);
	name_owner(fleet, record->location, record->epoch, NULL);
	fleet->failovers++;
	fleet->passed_on += record->location.node != agent->node;
}

void fleet_note_registered(struct fleet *fleet, struct agent *agent)
{
	const struct local_room *room = &agent->room;
	name_owner(fleet, (struct location){agent->node, agent->dataplane.boot_id}, room->run.epoch,
		   room->standby);
	fleet->drains += room->handover_deadline_us != 0;
	agent_command(agent, IPC_DESCRIBE);
}

/* A rollback can undo a takeover that came to nothing, and so leave the room where it was. */
static void follow_rollback(struct fleet *fleet)
{
	const struct room_record *record = &fleet->redis.data.record;
	if (record->state != RECORD_OPEN || (owner_lives(fleet) && match_room(fleet->match)))
		return;
	struct agent *agent = &fleet->agents[record->location.node->index];
	if (agent->room.presence == PRESENCE_LIVE && agent->room.run.epoch == record->epoch)
		fleet_note_registered(fleet, agent);
}

void fleet_drain(struct fleet *fleet, struct node *to)
{
	struct agent *target = &fleet->agents[to->index];
	if (fleet_is_steady(fleet) && to != fleet->match->owner && to->engine &&
	    agent_reaches_redis(target))
		handover_begin(&fleet->handover, &fleet->agents[fleet->match->owner->index],
			       target);
}

uint64_t fleet_deadline(const struct fleet *fleet)
{
	return fleet->step_at_us;
}

void fleet_step(struct fleet *fleet)
{
	fleet->step_at_us = fleet->world->now_us + STEP_US;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		agent_step(&fleet->agents[i]);
	handover_step(&fleet->handover);
	follow_rollback(fleet);
	if (fleet->observe)
		fleet->observe(fleet);
}

bool fleet_is_steady(const struct fleet *fleet)
{
	const struct room *room = owner_lives(fleet) ? match_room(fleet->match) : NULL;
	return room && room->state < ROOM_CLOSED && !room->freeze && !fleet->handover.phase;
}

struct fleet *fleet_start(struct match *match, unsigned node_count)
{
	struct world *world = match->world;
	struct fleet *fleet = world->fleet = calloc(1, sizeof *fleet);
	fleet->world = world;
	fleet->match = match;
	fleet->redis = (struct redis){world, .lost_after_us = SECONDS(LOST_AFTER_S_MAX)};
	match->may_fork = true;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		fleet->agents[i] = (struct agent){fleet, .node = &world->nodes[i]};
	for (unsigned i = 1; i < node_count; i++)
		node_boot(&world->nodes[i]);
	fleet_step(fleet);
	/* As in a fleet that has run for a while. */
	for (unsigned i = 0; i < node_count; i++) {
		fleet->agents[i].lease.trusted_us = fleet->agents[i].lease.recovered_us = 0;
		fleet->agents[i].lease.answered_us -= i * MS(HEARTBEAT_STAGGER_MS);
		peers_refresh(&fleet->agents[i]);
	}
	world_run(world, 2 * (uint64_t)STEP_US);
	return fleet;
}

bool fleet_serves_files(const struct fleet *fleet, const struct node *node)
{
	const struct agent *agent = &fleet->agents[node->index];
	return agent_is_running(agent) &&
	       fleet->world->now_us >= max(agent->redis_cut_until_us, agent->probe_cut_until_us);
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
