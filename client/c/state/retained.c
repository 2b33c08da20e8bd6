/*
 * Values that an entity's owner may not write, and so cannot publish after a crash. Whoever may
 * write them retains them, also while the entity is missing, and writes them again when it is back.
 */
#include "client/c/state/internal.h"

static bool is_authority(const tickrelay_client *client)
{
	return client->connection.welcome.role == ROLE_AUTHORITY;
}

/* Each property is left to one party, or a stale value of one could undo the other's newer one. */
static uint32_t properties_to_retain(const tickrelay_client *client)
{
	const struct schema *schema = &client->replica->table.schema;
	uint32_t properties = 0;
	if (client->connection.welcome.role == ROLE_SPECTATOR)
		return 0;
	for (unsigned index = 0; index < schema->count; index++) {
		unsigned writers = schema->properties[index].writers & ~PARTY_AUTHORITY;
		if (writers == (is_authority(client) ? 0 : PARTY_HOST))
			properties |= UINT32_C(1) << index;
	}
	return properties;
}

void retained_begin(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	uint32_t properties = properties_to_retain(client);
	/* An owner can come back for as long as its seat is kept. */
	replica->retained_until_us = client->now_us + REPUBLISH_US +
				     (uint64_t)client->connection.welcome.patience_ms * US_PER_MS;
	for_each_local_entity (entity, &replica->table)
		if (entity->exists)
			entity->retained = properties;
}

void retained_write(tickrelay_client *client, struct local_entity *entity)
{
	struct entity_table *table = &client->replica->table;
	if (!entity->exists || entity->stale || entity->orphan ||
	    !(is_authority(client) || client->replica->hosting))
		return;
	for_each_bit (index, entity->retained) {
		if (local_entity_is_blank(table, entity, index))
			continue;
		entity->written_by[index] = EDIT_UNSENT;
		entity_table_queue(table, QUEUE_UNSENT, entity);
	}
	entity->retained = 0;
}

/* The relay never had the values, so the game is shown what it has. */
static void discard(struct replica *replica, struct local_entity *entity)
{
	struct entity_table *table = &replica->table;
	for_each_bit (index, entity->exists ? entity->retained : 0) {
		if (is_pending(replica, entity->written_by[index]) ||
		    !local_entity_store(table, entity, index, local_entity_blank(table, index)))
			continue;
		entity->changed |= UINT32_C(1) << index;
		entity_table_queue(table, QUEUE_EVENTS, entity);
		local_entity_fix(table, entity, index);
	}
	entity->retained = 0;
	entity_table_release(table, entity);
}

void retained_review(tickrelay_client *client, bool became_host)
{
	struct replica *replica = client->replica;
	if (!replica->retained_until_us)
		return;
	bool may_write = is_authority(client) || replica->hosting || replica->orphans_until_us;
	if (!may_write || client->now_us >= replica->retained_until_us) {
		replica->retained_until_us = 0;
		for_each_local_entity (entity, &replica->table)
			discard(replica, entity);
	} else if (became_host) {
		for_each_local_entity (entity, &replica->table)
			retained_write(client, entity);
	}
}
