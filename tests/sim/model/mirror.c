/* Control's view of its dataplane. The model reads the engine, where control gets reports. */
#include "rooms/room/engine_state.h"
#include "tests/sim/fleet.h"

enum { LINGER_MS = 300 };

static void note_moved(struct agent *agent)
{
	agent->room.presence = PRESENCE_MOVED;
	agent->room.release_at_us = agent_now_us(agent) + MS(LINGER_MS);
}

void mirror_yield(struct agent *agent, const struct room_record *record)
{
	uint32_t epoch = agent->room.run.epoch;
	if (agent->room.presence != PRESENCE_LIVE)
		return;
	bool has_address = record->epoch > epoch && record->state < RECORD_ORPHANED;
	agent_tell(agent, IPC_MOVED, (uint32_t)max(record->epoch, epoch + 1),
		   has_address ? record->location.node : NULL, 0);
	note_moved(agent);
}

void mirror_release(struct agent *agent)
{
	agent_command(agent, IPC_RELEASE);
	agent->directory.sweep_wanted |= agent->room.is_fenced;
	agent->room = (struct local_room){0};
}

/* Whatever the dataplane does not have went down with an earlier one. */
static void resync(struct agent *agent)
{
	struct local_room *room = &agent->room;
	if (room->presence == PRESENCE_LIVE)
		room->presence = PRESENCE_ORPHANED;
	else if (room->presence != PRESENCE_ORPHANED)
		*room = (struct local_room){0};
	room->is_stale = true;
	agent->directory.sweep_wanted = true;
	agent->stats_at_us = agent->tell_owner_at_us = 0;
}

static void tell_owner(struct agent *agent)
{
	struct ipc_owner owner = {agent_now_us(agent) / US_PER_MS, agent->node->boot_id,
				  .addresses = node_addresses_of(agent->node)};
	struct writer writer = control_begin(IPC_OWNER);
	write_bytes(&writer, &owner, sizeof owner);
	control_send(agent->node, &writer);
	agent->tell_owner_at_us = agent_now_us(agent) + MS(OWNER_INTERVAL_MS);
}

static void take_report(struct agent *agent, const struct room *reported)
{
	struct local_room *room = &agent->room;
	if (reported->run.id != room->run.id) {
		*room = (struct local_room){PRESENCE_LIVE, .run = reported->run, .is_stale = true,
					    .is_entitled = true};
		takeover_note_arrival(agent);
	}
	if (room->presence != PRESENCE_LIVE || room->state == reported->state)
		return;
	room->state = reported->state;
	room->is_stale = true;
	if (room->state == ROOM_MOVED) {
		note_moved(agent);
		room->is_fenced = true;
	} else if (room->state == ROOM_CLOSED) {
		room->presence = PRESENCE_ENDING;
		agent->directory.closed_epoch = room->run.epoch;
		agent->directory.closed_serial = 0;
		agent->directory.is_loss = false;
	}
}

void mirror_step(struct agent *agent)
{
	const struct node *node = agent->node;
	struct profile *dataplane = &agent->dataplane;
	uint64_t now_us = agent_now_us(agent);

	if (dataplane->boot_id != node->boot_id || dataplane->healthy != (node->engine != NULL))
		resync(agent);
	if (now_us >= agent->stats_at_us) {
		*dataplane = (struct profile){node->boot_id, node->engine, node_has_space(node)};
		agent->stats_at_us = now_us + MS(STATS_INTERVAL_MS);
	}
	if (node->engine && now_us >= agent->tell_owner_at_us)
		tell_owner(agent);
	const struct room *reported = fleet_room_on(agent->fleet, node);
	if (reported)
		take_report(agent, reported);
	if (agent->room.presence == PRESENCE_MOVED && now_us >= agent->room.release_at_us)
		mirror_release(agent);
}
