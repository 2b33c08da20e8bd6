/* Applying the relay's updates to the local entities. */
#include "client/c/state/internal.h"

static void apply(tickrelay_client *client, struct local_entity *entity,
		  const struct values *values, bool interpolates)
{
	struct replica *replica = client->replica;
	struct entity_table *table = &replica->table;
	assert(entity->exists);
	uint32_t changed = 0;
	for_each_bit (index, values->properties)
		if (!is_pending(replica, entity->written_by[index]) &&
		    local_entity_store(table, entity, index, values->of[index]))
			changed |= UINT32_C(1) << index;
	entity->changed |= changed;
	if (changed || entity->given || !entity->shown)
		entity_table_queue(table, QUEUE_EVENTS, entity);
	if (!interpolates)
		local_entity_jump(table, entity);
	else if (changed & table->numeric)
		local_entity_glide(table, entity, replica->ticks.draw_at_us, client->now_us);
}

static bool take_change(tickrelay_client *client, struct local_entity *entity, struct reader *body)
{
	struct values values;
	if (!values_read(&values, &client->replica->table.schema, body))
		return false;
	if (!entity->exists)
		return true;
	entity->retained &= ~values.properties;
	apply(client, entity, &values, true);
	return true;
}

static bool take_enter(tickrelay_client *client, struct local_entity *entity, struct reader *body)
{
	struct entity_table *table = &client->replica->table;
	uint16_t owner = read_u16(body);
	uint8_t flags = read_u8(body);
	struct values values;
	if (!values_read(&values, &table->schema, body))
		return false;
	uint8_t enter_flags = reader_left(body) ? read_u8(body) : 0;
	uint8_t jumps = enter_flags >> ENTER_JUMPS_SHIFT;
	/* The id was removed and used again between two updates. */
	bool is_another = (entity->flags ^ flags) >> ENTITY_KIND_SHIFT;
	if (is_another && entity->exists)
		entity_events_note_left(table, entity, true);
	entity->retained &= is_another || enter_flags & ENTER_NEW_OWNER ? 0 : ~values.properties;
	for (unsigned index = 0; index < table->schema.count; index++) {
		if ((values.properties | entity->retained) >> index & 1)
			continue;
		values.of[index] = local_entity_blank(table, index);
		values.properties |= UINT32_C(1) << index;
	}
	bool interpolates = entity->exists && !entity->fault && (!jumps || jumps == entity->jumps);
	if (entity->exists)
		entity->given |= entity->owner != owner || entity->flags != flags;
	else
		local_entity_begin(table, entity);
	entity->owner = owner;
	entity->flags = flags;
	entity->jumps = jumps;
	entity->stale = entity->orphan = false;
	apply(client, entity, &values, interpolates);
	retained_write(client, entity);
	return true;
}

static bool take_fault(struct entity_table *table, struct local_entity *entity, struct reader *body)
{
	uint8_t fault = read_u8(body), property = read_u8(body);
	if (body->failed)
		return false;
	entity->fault = fault;
	entity->faulty_property = property < table->schema.count ? property : NO_PROPERTY;
	entity_table_queue(table, QUEUE_EVENTS, entity);
	/* Later moves start where this one ended, so a game that keeps moving is put back too. */
	if ((fault == FAULT_TOO_FAST || fault == FAULT_BLOCKED) &&
	    entity->faulty_property != NO_PROPERTY && entity->spawned_or_removed_by != EDIT_UNSENT)
		entity->written_by[property] = 0;
	return true;
}

static bool take_update(tickrelay_client *client, struct part *update)
{
	struct replica *replica = client->replica;
	struct reader *body = &update->body;
	if (update->kind > UPDATE_FAULT)
		return true;
	uint32_t id = read_u32(body);
	struct local_entity *entity =
		body->failed ? NULL : entity_table_get_or_add(&replica->table, id);
	if (!entity)
		return false;
	bool taken = true;
	if (update->kind == UPDATE_FAULT) {
		taken = take_fault(&replica->table, entity, body);
	} else if (is_pending(replica, entity->spawned_or_removed_by)) {
		return true;
	} else if (update->kind == UPDATE_CHANGE) {
		taken = take_change(client, entity, body);
	} else if (update->kind == UPDATE_ENTER) {
		taken = take_enter(client, entity, body);
	} else if (entity->exists) {
		bool removed = read_u8(body);
		/* One that is stale has yet to be published again, and the relay only lacks it. */
		if (removed && !entity->stale)
			entity->retained = 0;
		entity_events_note_gone(&replica->table, entity, removed);
		return true;
	}
	entity_table_release(&replica->table, entity);
	return taken;
}

bool updates_take(tickrelay_client *client, struct reader *updates)
{
	for (struct part update; read_part(updates, &update);)
		if (!take_update(client, &update))
			return false;
	return !updates->failed;
}
