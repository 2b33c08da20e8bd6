#include "tests/sim/model/redis.h"

enum {
	LEASE_LIFE_MS = 1500,
	FIRST_REAP_MS = 500,
	REAP_EVERY_MS = 2000,
	PROGRESS_WITHIN_MS = 5000,
	ENDED_LIFE_MS = 600000,
	END_LIFE_MS = 300000,
	SETTLE_MS = 1500,
	RECENT_MS = 60000,
	CATCHING_UP_MS = 900,
};

bool redis_is_up(const struct redis *redis)
{
	return redis->world->now_us >= max(redis->paused_until_us, redis->down_until_us);
}

bool redis_is_live(const struct redis *redis, const struct node *node)
{
	return redis->data.nodes[node->index].lease_until_us > redis->world->now_us;
}

static unsigned count_live(const struct redis *redis)
{
	unsigned count = 0;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		count += redis_is_live(redis, &redis->world->nodes[i]);
	return count;
}

uint64_t redis_fleet_version(const struct redis *redis)
{
	return redis->data.changed_us * (WORLD_NODES_MAX + 1) + count_live(redis);
}

static struct node *take_reaping_turn(struct redis *redis)
{
	struct node_entry *nodes = redis->data.nodes, *first = NULL;
	for (struct node_entry *entry = nodes; entry < nodes + WORLD_NODES_MAX; entry++)
		if (entry->is_known && (!first || entry->reap_at_us < first->reap_at_us))
			first = entry;
	if (!first || first->reap_at_us > redis->world->now_us)
		return NULL;
	first->reap_at_us = redis->world->now_us + MS(REAP_EVERY_MS);
	return &redis->world->nodes[first - nodes];
}

static bool is_overdue(const struct redis *redis)
{
	return redis->data.record.state >= RECORD_ADOPTING &&
	       redis->data.record.due_us <= redis->world->now_us;
}

struct heartbeat redis_heartbeat(struct redis *redis, const struct node *me, struct profile profile,
				 bool is_first)
{
	struct node_entry *entry = &redis->data.nodes[me->index];
	uint64_t now_us = redis->world->now_us;
	enum heartbeat_result result = !entry->is_known           ? LEASE_NEW
				       : redis_is_live(redis, me) ? LEASE_RENEWED
								  : LEASE_LAPSED;
	if (!count_live(redis))
		redis->data.resumed_us = now_us;
	if (is_first || result != LEASE_RENEWED || entry->profile.boot_id != profile.boot_id ||
	    entry->profile.healthy != profile.healthy ||
	    entry->profile.has_space != profile.has_space)
		redis->data.changed_us = max(now_us, redis->data.changed_us + 1);
	if (is_first || result != LEASE_RENEWED)
		redis->data.catching_up_until_us = now_us + MS(CATCHING_UP_MS);
	entry->is_known = true;
	entry->profile = profile;
	entry->lease_until_us = now_us + MS(LEASE_LIFE_MS);
	entry->reap_at_us = entry->lease_until_us + MS(FIRST_REAP_MS);
	return (struct heartbeat){result, entry->serial, entry->edits, take_reaping_turn(redis),
				  is_overdue(redis)};
}

static enum ownership ownership_of(const struct redis *redis, const struct room_record *record)
{
	const struct node *node = record->location.node;
	const struct node_entry *owner = &redis->data.nodes[node->index];
	if (record->state == RECORD_ORPHANED ||
	    (owner->is_known && owner->profile.boot_id != record->location.boot_id))
		return OWNER_GONE;
	return owner->profile.healthy && redis_is_live(redis, node) ? OWNER_HOLDS : OWNER_LAPSED;
}

enum ownership redis_locate(const struct redis *redis)
{
	const struct room_record *record = &redis->data.record;
	if (record->state == RECORD_NONE)
		return redis->world->now_us < redis->data.end_known_until_us ? OWNER_ENDED
									     : OWNER_NONE;
	return record->state == RECORD_ENDED ? OWNER_ENDED : ownership_of(redis, record);
}

bool redis_adopt(struct redis *redis, const struct node *me, uint32_t silent_epoch,
		 struct location to, uint32_t epoch)
{
	struct room_record *record = &redis->data.record;
	enum ownership ownership = redis_locate(redis);
	if (ownership >= OWNER_ENDED || record->epoch != silent_epoch)
		return false;
	if (record->state != RECORD_ADOPTING || record->location.node != me) {
		if (ownership == OWNER_HOLDS)
			return false;
		record->previous_owner = record->location.node;
		redis->data.nodes[record->previous_owner->index].edits++;
		redis->data.nodes[record->previous_owner->index].takeover_us = redis->world->now_us;
	}
	record->state = RECORD_ADOPTING;
	record->location = to;
	record->epoch = epoch;
	record->due_us = redis->world->now_us + redis->lost_after_us;
	return true;
}

static bool can_be_adopted(const struct room_record *record)
{
	return record->state != RECORD_ENDED && (record->epoch != 1 || record->has_standby);
}

static void orphan(const struct redis *redis, struct room_record *record)
{
	record->state = RECORD_ORPHANED;
	record->due_us = redis->world->now_us + (can_be_adopted(record) ? redis->lost_after_us : 0);
}

void redis_put_back(struct redis *redis, const struct node *me, struct location owner,
		    uint32_t epoch, bool is_dead)
{
	uint64_t resumed_for_us = redis->world->now_us - redis->data.resumed_us;
	bool had_moved_on = resumed_for_us < MS(RECENT_MS) &&
			    redis->data.nodes[owner.node->index].profile.healthy &&
			    redis_is_live(redis, owner.node);
	if (!redis_is_live(redis, me) || resumed_for_us < MS(SETTLE_MS) ||
	    redis->world->now_us < redis->data.catching_up_until_us ||
	    redis_locate(redis) != OWNER_NONE || !(is_dead || had_moved_on))
		return;
	redis->data.record = (struct room_record){.location = owner, epoch, .has_standby = true};
	orphan(redis, &redis->data.record);
}

static void note_end(struct redis *redis)
{
	redis->data.end_known_until_us = redis->world->now_us + MS(END_LIFE_MS);
}

static bool is_superseded(const struct redis *redis, const struct registration *registration)
{
	const struct room_record *stored = &redis->data.record;
	if (stored->state && stored->epoch >= registration->record.epoch)
		return true;
	if (registration->handover_deadline_us)
		return redis->world->now_us >= registration->handover_deadline_us;
	return stored->state && !registration->is_entitled &&
	       ownership_of(redis, stored) == OWNER_HOLDS;
}

/* Only a heartbeat makes a node known, so that it can tell when Redis has lost it. */
static void store_serial(struct redis *redis, const struct node *me, uint64_t serial)
{
	if (redis->data.nodes[me->index].is_known)
		redis->data.nodes[me->index].serial = serial;
}

enum registration_result redis_register(struct redis *redis, struct registration registration)
{
	struct room_record *stored = &redis->data.record, *mine = &registration.record;
	bool same_run = stored->state && stored->location.node == mine->location.node &&
			stored->epoch == mine->epoch;
	bool was_adopted = stored->state == RECORD_ADOPTING;
	bool migrated = stored->state && (was_adopted || !same_run);

	store_serial(redis, mine->location.node, registration.serial);
	if (!same_run && is_superseded(redis, &registration))
		return REGISTRATION_SUPERSEDED;
	if ((same_run && stored->state == RECORD_ENDED) ||
	    (!stored->state && mine->state == RECORD_ORPHANED &&
	     redis_locate(redis) == OWNER_ENDED))
		return REGISTRATION_DONE;
	if (!mine->previous_owner)
		mine->previous_owner =
			same_run || was_adopted ? stored->previous_owner : stored->location.node;
	mine->has_standby |= same_run && !was_adopted && stored->has_standby;
	if (migrated && !registration.handover_deadline_us)
		redis->data.nodes[mine->previous_owner->index].takeover_us = redis->world->now_us;
	if (stored->state == RECORD_OPEN && !same_run && !registration.handover_deadline_us)
		redis->data.nodes[stored->location.node->index].edits++;
	if (mine->state == RECORD_ORPHANED)
		orphan(redis, mine);
	*stored = *mine;
	return migrated ? REGISTRATION_MIGRATED : REGISTRATION_DONE;
}

static bool is_registered_at(const struct redis *redis, const struct node *node)
{
	return redis->data.record.state == RECORD_OPEN && redis->data.record.location.node == node;
}

void redis_unregister(struct redis *redis, const struct node *me)
{
	if (is_registered_at(redis, me))
		orphan(redis, &redis->data.record);
}

void redis_publish_closed(struct redis *redis, const struct node *me, uint32_t epoch,
			  uint64_t serial)
{
	struct room_record *record = &redis->data.record;
	store_serial(redis, me, serial);
	if (record->epoch > epoch) {
		if (record->state == RECORD_ADOPTING)
			redis->data.held_ending_epoch = record->epoch;
		return;
	}
	redis->data.has_closed_event = true;
	note_end(redis);
	record->state = RECORD_ENDED;
	record->due_us = redis->world->now_us + MS(ENDED_LIFE_MS);
	if (record->epoch <= 1)
		*record = (struct room_record){0};
}

void redis_put_back_loss(struct redis *redis, const struct node *me, uint32_t epoch,
			 uint64_t serial)
{
	struct room_record *record = &redis->data.record;
	store_serial(redis, me, serial);
	if (record->epoch > epoch)
		return;
	note_end(redis);
	if (record->state)
		redis->data.nodes[record->location.node->index].edits++;
	*record = (struct room_record){0};
}

static uint64_t earliest_loss_us(const struct redis *redis, const struct node *node)
{
	return max(max(redis->data.resumed_us, redis->data.nodes[node->index].alive_us) +
			   redis->lost_after_us,
		   redis->data.nodes[node->index].takeover_us +
			   min(MS(PROGRESS_WITHIN_MS), redis->lost_after_us));
}

static uint64_t reap_time_us(const struct redis *redis, const struct node *dead)
{
	return max(redis->data.nodes[dead->index].lease_until_us + redis->lost_after_us,
		   earliest_loss_us(redis, dead));
}

uint64_t redis_reap_node(const struct redis *redis, const struct node *dead)
{
	return !redis_is_live(redis, dead) && is_registered_at(redis, dead)
		       ? reap_time_us(redis, dead)
		       : NEVER;
}

void redis_note_alive(struct redis *redis, const struct node *node)
{
	redis->data.nodes[node->index].alive_us = redis->world->now_us;
}

static uint32_t drop(struct redis *redis, const struct node *me, uint64_t serial)
{
	const struct room_record *record = &redis->data.record;
	uint32_t epoch = record->state == RECORD_ENDED ? 0 : record->epoch;
	if (epoch) {
		store_serial(redis, me, serial);
		note_end(redis);
	}
	if (record->state == RECORD_ADOPTING && redis->data.held_ending_epoch == record->epoch)
		redis->data.has_closed_event = true;
	else
		redis->losses += record->state != RECORD_ENDED;
	redis->data.held_ending_epoch = 0;
	redis->data.record = (struct room_record){0};
	return epoch;
}

uint32_t redis_reap_rooms(struct redis *redis, const struct node *me, struct location dead,
			  uint64_t serial)
{
	if (redis->world->now_us < reap_time_us(redis, dead.node) ||
	    !is_registered_at(redis, dead.node))
		return 0;
	redis->data.nodes[dead.node->index].edits++;
	return redis->data.record.location.boot_id == dead.boot_id ? drop(redis, me, serial) : 0;
}

uint32_t redis_expire(struct redis *redis, const struct node *me, uint64_t serial)
{
	struct room_record *record = &redis->data.record;
	if (!is_overdue(redis))
		return 0;
	const struct node *node = record->location.node;
	bool adopter_failed =
		record->state == RECORD_ADOPTING && ownership_of(redis, record) != OWNER_HOLDS;
	if (adopter_failed && redis_is_live(redis, node)) {
		orphan(redis, record);
		return 0;
	}
	record->due_us =
		earliest_loss_us(redis, record->state == RECORD_ADOPTING ? record->previous_owner
									 : record->location.node);
	if (adopter_failed)
		record->due_us = max(record->due_us, redis->data.nodes[node->index].lease_until_us +
							     redis->lost_after_us);
	return !can_be_adopted(record) || is_overdue(redis) ? drop(redis, me, serial) : 0;
}
