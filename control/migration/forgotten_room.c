#include "control/migration/forgotten_room.h"

#include "control/fleet/takeover_policy.h"
#include "protocol/numbers.h"

/* Thousands of uploads take their time, so none is given up while others make progress. */
enum { WAIT_MS_MAX = 10000, PROGRESS_WITHIN_MS = 5000 };

void forgotten_room_describe(struct forgotten_room *room, const struct mirror *mirror,
			     const struct ipc_evidence *evidence)
{
	const struct ipc_owner *owner = &evidence->owner;
	struct local_room facts = room_of_report(&(struct room_report){.room = evidence->room});
	facts.presence = PRESENCE_ORPHANED;
	facts.state = ROOM_CLOSED;
	identity_terminate(&facts.identity);

	room->owned_unix_ms = owner->unix_ms;
	room->owner = (struct location){.boot_id = owner->boot_id, .core = owner->core};
	memcpy(room->owner.node, owner->node, sizeof room->owner.node - 1);
	if (owner->addresses.count <= TICKET_ADDRESSES_MAX)
		room->owner.addresses = owner->addresses;

	struct room_record record = record_of_room(mirror, &facts);
	record.location = room->owner;
	memcpy(record.standby, mirror->config->node.name, sizeof record.standby);
	free(room->run);
	free(room->description);
	room->instance = instance_to_text(record.instance);
	room->run = record_write_run(&record);
	room->description = record_write_description(&record, NULL);
}

void forgotten_room_clear(struct forgotten_room *room)
{
	free(room->run);
	free(room->description);
	*room = (struct forgotten_room){0};
}

bool forgotten_room_is_recent(const struct forgotten_room *room, const struct lease *lease)
{
	return takeover_policy_is_recent(room->owned_unix_ms, lease_redis_ms(lease));
}

enum takeover_decision forgotten_room_decide(struct forgotten_room *room, const struct lease *lease,
					     bool is_claimed, uint64_t progress_ms)
{
	uint64_t now_ms = monotonic_ms();
	uint64_t wait_ms = min((uint64_t)lease->config->node.lost_after_s * MS_PER_S, WAIT_MS_MAX);
	if (is_claimed && !room->wait_until_ms)
		room->wait_until_ms = now_ms + wait_ms;
	bool is_awaited =
		now_ms < room->wait_until_ms ||
		(room->wait_until_ms && progress_ms && now_ms < progress_ms + PROGRESS_WITHIN_MS);
	if (room->run) {
		bool may_run = is_awaited || room->owner.boot_id != lease->mirror->hello.boot_id;
		return may_run && forgotten_room_is_recent(room, lease) ? TAKEOVER_WAIT
									: TAKEOVER_NO_SUCH_ROOM;
	}
	if (is_awaited)
		return TAKEOVER_DESCRIBE;
	/* Those who have a checkpoint may be asking another node. */
	return lease->rejoined_ms && now_ms < lease->rejoined_ms + wait_ms ? TAKEOVER_WAIT
									   : TAKEOVER_NO_SUCH_ROOM;
}

void forgotten_room_put_back(const struct forgotten_room *room, const struct lease *lease)
{
	if (!forgotten_room_is_recent(room, lease) || !lease_trusts_directory(lease) ||
	    lease_saw_stall(lease))
		return;
	bool is_dead = probes_find_dead(lease->probes, &room->owner, false, monotonic_ms());
	session_batch(
		lease->redis, SCRIPT_put_back,
		(struct batch_item){.values = WORDS(room->instance.text, room->run,
						    room->description, is_dead ? "dead" : "")});
}
