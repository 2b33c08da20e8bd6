/* With the part of write_queue.c that keeps the room's `closed` event. */
#include "tests/sim/fleet.h"

static void register_room(struct agent *agent, struct redis *redis)
{
	struct local_room *room = &agent->room;
	bool is_orphan = room->presence == PRESENCE_ORPHANED;

	standbys_protect(agent);
	room->is_stale = false;
	room->serial = ++agent->fleet->last_serial;
	struct room_record record = {is_orphan ? RECORD_ORPHANED : RECORD_OPEN,
				     {agent->node, agent->dataplane.boot_id},
				     room->run.epoch,
				     room->standby,
				     .previous_owner = room->previous_owner};
	enum registration_result result = redis_register(
		redis, (struct registration){record, room->is_entitled, room->handover_deadline_us,
					     room->serial});
	const struct room_record *stored = &redis->data.record;
	if (is_orphan) {
		*room = (struct local_room){0};
		return;
	}
	if (result == REGISTRATION_SUPERSEDED) {
		mirror_yield(agent, stored);
		return;
	}
	if (result == REGISTRATION_MIGRATED)
		redis->data.nodes[stored->previous_owner->index].notice = *stored;
	fleet_note_registered(agent->fleet, agent);
	room->is_entitled = true;
	room->handover_deadline_us = 0;
	room->previous_owner = stored->previous_owner;
}

void directory_step(struct agent *agent)
{
	struct directory *directory = &agent->directory;
	struct local_room *room = &agent->room;
	struct redis *redis = agent_redis(agent);
	if (!redis)
		return;

	struct room_record *notice = &redis->data.nodes[agent->node->index].notice;
	if (notice->epoch > room->run.epoch)
		mirror_yield(agent, notice);
	notice->epoch = 0;
	if (directory->closed_epoch && !directory->closed_serial) {
		directory->closed_serial = ++agent->fleet->last_serial;
		(directory->is_loss ? redis_put_back_loss : redis_publish_closed)(
			redis, agent->node, directory->closed_epoch, directory->closed_serial);
	}
	if (room->is_stale &&
	    (room->presence == PRESENCE_LIVE || room->presence == PRESENCE_ORPHANED))
		register_room(agent, redis);
	if (directory->sweep_wanted && room->presence != PRESENCE_LIVE)
		redis_unregister(redis, agent->node);
	directory->sweep_wanted = false;
}

void directory_keep_loss(struct agent *agent, uint32_t epoch, uint64_t serial)
{
	if (!epoch)
		return;
	agent->directory.closed_epoch = epoch;
	agent->directory.closed_serial = serial;
	agent->directory.is_loss = true;
}

/* After a heartbeat that shows a gap in the lease or the session, or another node's edit. */
void directory_review(struct agent *agent, const struct heartbeat *heartbeat)
{
	struct directory *directory = &agent->directory;
	if (directory->closed_serial > heartbeat->serial)
		directory->closed_serial = 0;
	if (agent->room.serial > heartbeat->serial || heartbeat->edits != directory->edits)
		agent->room.is_stale = true;
	directory->edits = heartbeat->edits;
	directory->sweep_wanted = true;
}
