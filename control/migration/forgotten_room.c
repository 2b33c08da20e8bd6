#include "control/migration/forgotten_room.h"

#include "control/fleet/record.h"
#include "control/fleet/takeover_policy.h"

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

void forgotten_room_describe(struct forgotten_room *room, const struct mirror *mirror,
			     const struct ipc_evidence *evidence)
{
	const struct ipc_owner *owner = &evidence->owner;
	struct local_room facts = room_of_report(&(struct room_report){.room = evidence->room});
	facts.presence = PRESENCE_ORPHANED;
	facts.state = ROOM_CLOSED;
	TERMINATE(facts.identity.name);
	TERMINATE(facts.identity.labels);
	TERMINATE(facts.identity.key);

	room->owned_unix_ms = owner->unix_ms;
	room->owner = (struct location){.boot_id = owner->boot_id, .core = owner->core};
	memcpy(room->owner.node, owner->node, sizeof room->owner.node - 1);
	if (owner->addresses.count <= TICKET_ADDRESSES_MAX)
		room->owner.addresses = owner->addresses;

	struct room_record record = record_of_room(mirror, &facts);
	record.location = room->owner;
	memcpy(record.standby, mirror->config->node.name, sizeof record.standby);
	free(room->record);
	room->record = room_record_write(&record, NULL);
}

void forgotten_room_clear(struct forgotten_room *room)
{
	free(room->record);
	*room = (struct forgotten_room){0};
}

static bool is_recent(const struct forgotten_room *room)
{
	return takeover_policy_is_recent(room->owned_unix_ms, unix_ms());
}

enum takeover_decision forgotten_room_decide(struct forgotten_room *room, const struct lease *lease,
					     bool is_claimed)
{
	uint64_t now_ms = monotonic_ms(),
		 wait_ms = (uint64_t)lease->config->node.lost_after_s * MS_PER_S;
	if (room->record)
		return is_recent(room) ? TAKEOVER_WAIT : TAKEOVER_NO_SUCH_ROOM;
	if (is_claimed && !room->wait_until_ms)
		room->wait_until_ms = now_ms + wait_ms;
	if (now_ms < room->wait_until_ms)
		return TAKEOVER_DESCRIBE;
	/* Those who have a checkpoint may be asking another node. */
	return lease->rejoined_ms && now_ms < lease->rejoined_ms + wait_ms ? TAKEOVER_WAIT
									   : TAKEOVER_NO_SUCH_ROOM;
}

void forgotten_room_put_back(const struct forgotten_room *room, struct redis_session *redis,
			     struct probes *probes)
{
	if (!room->record || !is_recent(room))
		return;
	bool is_dead = probes_find_dead(probes, &room->owner, false, monotonic_ms());
	session_batch(redis, SCRIPT_put_back,
		      (struct batch_item){.values = WORDS(room->record, is_dead ? "dead" : "")});
}
