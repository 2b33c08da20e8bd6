/* The game's changes to entities, and the inputs that carry them. */
#include "client/c/state/internal.h"
#include "protocol/quantize.h"

_Static_assert(TICKRELAY_GLOBAL == ENTITY_GLOBAL && TICKRELAY_OUTLIVES == ENTITY_OUTLIVES &&
		       TICKRELAY_OWNER_HOST == OWNER_HOST,
	       "the public numbers follow the wire's");

/* Beyond this, values wait in their entities, where newer ones replace them. */
enum { QUEUED_BYTES_ENOUGH = SEND_QUEUE_BYTES / 2 };

static bool push(tickrelay_client *client, enum edit_kind kind, struct bytes body)
{
	bool pushed = send_queue_push(&client->inputs, kind, body, (struct bytes){0});
	client->replica->edits += pushed;
	return pushed;
}

static bool queue_term(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	struct bytes term = {(const uint8_t *)&replica->term, sizeof replica->term};
	replica->term_owed = replica->term_owed && !push(client, EDIT_TERM, term);
	return !replica->term_owed;
}

static uint32_t unsent_properties(const struct entity_table *table,
				  const struct local_entity *entity)
{
	uint32_t properties = 0;
	for (unsigned index = 0; index < table->schema.count; index++)
		properties |= (uint32_t)(entity->written_by[index] == EDIT_UNSENT) << index;
	return properties;
}

static bool queue_changes(tickrelay_client *client, struct local_entity *entity)
{
	assert(entity->exists);
	struct replica *replica = client->replica;
	const struct schema *schema = &replica->table.schema;
	uint32_t properties = unsent_properties(&replica->table, entity);
	bool spawns = entity->spawned_or_removed_by == EDIT_UNSENT;
	uint8_t buffer[INPUT_BYTES_MAX];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, entity->id);
	if (spawns) {
		write_u16(&body, entity->owner);
		write_u8(&body, entity->flags);
	}
	mask_write(schema, &body, properties);
	for_each_bit (index, properties)
		property_write(&schema->properties[index], &body,
			       local_entity_value(&replica->table, entity, index));
	if (!spawns && entity->jump_unsent)
		write_u8(&body, WRITE_JUMP);
	assert(!body.failed);
	if ((spawns || properties) &&
	    !push(client, spawns ? EDIT_SPAWN : EDIT_WRITE, writer_bytes(&body)))
		return false;

	if (spawns)
		entity->spawned_or_removed_by = replica->edits;
	for_each_bit (index, properties)
		entity->written_by[index] = replica->edits;
	entity->jump_unsent = false;
	list_remove(&entity->links[QUEUE_UNSENT]);
	return true;
}

void replica_queue_edits(tickrelay_client *client)
{
	if (!client->replica || !queue_term(client))
		return;
	struct local_entity *entity;
	while (client->inputs.size < QUEUED_BYTES_ENOUGH &&
	       (entity = entity_table_next(&client->replica->table, QUEUE_UNSENT, NULL)))
		queue_changes(client, entity);
}

void edits_separate(tickrelay_client *client, uint32_t id)
{
	if (client->replica->hosting && client->inputs.size < QUEUED_BYTES_ENOUGH &&
	    queue_term(client))
		queue_changes(client, entity_table_find(&client->replica->table, id));
}

bool replica_has_edits(const tickrelay_client *client)
{
	return client->replica && list_is_linked(&client->replica->table.queues[QUEUE_UNSENT]);
}

void edits_drop(const struct entity_table *table, struct local_entity *entity)
{
	memset(entity->written_by, 0, table->schema.count * sizeof *entity->written_by);
	entity->jump_unsent = false;
	list_remove(&entity->links[QUEUE_UNSENT]);
}

void edits_republish(tickrelay_client *client, struct local_entity *entity)
{
	struct entity_table *table = &client->replica->table;
	bool authority = client->connection.welcome.role == ROLE_AUTHORITY;
	unsigned parties =
		PARTY_EVERYONE | PARTY_OWNER | (client->replica->hosting ? PARTY_HOST : 0);
	for (unsigned index = 0; index < table->schema.count; index++) {
		bool writable = authority || table->schema.properties[index].writers & parties;
		/* Zeros that were never written may be out of range. */
		entity->written_by[index] =
			writable && !local_entity_is_blank(table, entity, index) ? EDIT_UNSENT : 0;
	}
	entity->spawned_or_removed_by = EDIT_UNSENT;
	entity->stale = entity->orphan = false;
	entity_table_queue(table, QUEUE_UNSENT, entity);
	retained_write(client, entity);
}

static tickrelay_status check_may_edit(const tickrelay_client *client)
{
	if (client->phase == PHASE_CLOSED || client->leave != LEAVE_NONE || client->reason ||
	    !client->ever_joined)
		return TICKRELAY_NOT_JOINED;
	if (!client_is_in_state_room(client) || client->connection.welcome.role == ROLE_SPECTATOR)
		return TICKRELAY_NOT_ALLOWED;
	return client->replica ? TICKRELAY_OK : TICKRELAY_NOT_JOINED;
}

static tickrelay_status find_to_edit(const tickrelay_client *client, uint32_t id,
				     struct local_entity **entity)
{
	tickrelay_status status = check_may_edit(client);
	if (status)
		return status;
	*entity = entity_table_find(&client->replica->table, id);
	return *entity ? TICKRELAY_OK : TICKRELAY_NO_SUCH_ENTITY;
}

tickrelay_status tickrelay_spawn(tickrelay_client *client, uint32_t entity, uint16_t owner,
				 unsigned flags)
{
	return tickrelay_spawn_kind(client, entity, 0, owner, flags);
}

tickrelay_status tickrelay_spawn_kind(tickrelay_client *client, uint32_t entity, int kind,
				      uint16_t owner, unsigned flags)
{
	tickrelay_status status = check_may_edit(client);
	if (status)
		return status;
	struct entity_table *table = &client->replica->table;
	if (!entity || flags & ~ENTITY_FLAGS || (unsigned)kind >= max(table->schema.kind_count, 1))
		return TICKRELAY_INVALID;
	struct local_entity *local = entity_table_get_or_add(table, entity);
	if (!local || local->exists)
		return local ? TICKRELAY_EXISTS : TICKRELAY_NO_MEMORY;
	local->retained = 0;
	local_entity_begin(table, local);
	local->owner = owner;
	local->flags = (uint8_t)(flags | (unsigned)kind << ENTITY_KIND_SHIFT);
	local->shown = true;
	local->left = false;
	local->spawned_or_removed_by = EDIT_UNSENT;
	entity_table_queue(table, QUEUE_UNSENT, local);
	return TICKRELAY_OK;
}

/* Turns a value as the game has it into one for the wire, which may be in `buffer`. */
static bool encode(const struct property *shape, struct bytes *value, uint8_t *buffer)
{
	float elements[ELEMENTS_MAX];
	if (property_is_sized(shape))
		return value->size <= shape->length;
	if (value->size != shape->length * property_element_bytes(shape->type))
		return false;
	if (!property_is_quantized(shape))
		return true;
	memcpy(elements, value->data, value->size);
	*value = (struct bytes){buffer, property_bytes(shape)};
	return quantize(shape, elements, buffer);
}

tickrelay_status tickrelay_set(tickrelay_client *client, uint32_t entity, int property,
			       const void *value, size_t size)
{
	struct local_entity *local;
	tickrelay_status status = find_to_edit(client, entity, &local);
	if (status)
		return status;
	struct entity_table *table = &client->replica->table;
	uint8_t buffer[ENTITY_BYTES_MAX];
	struct bytes encoded = {value, size};
	if (property < 0 || property >= table->schema.count ||
	    !(local_entity_kind(table, local)->properties >> property & 1) ||
	    !encode(&table->schema.properties[property], &encoded, buffer))
		return TICKRELAY_INVALID;

	if (local_entity_store(table, local, (unsigned)property, encoded) ||
	    local->spawned_or_removed_by == EDIT_UNSENT) {
		local->written_by[property] = EDIT_UNSENT;
		entity_table_queue(table, QUEUE_UNSENT, local);
	}
	local_entity_fix(table, local, (unsigned)property);
	return TICKRELAY_OK;
}

tickrelay_status tickrelay_jump(tickrelay_client *client, uint32_t entity)
{
	struct local_entity *local;
	tickrelay_status status = find_to_edit(client, entity, &local);
	if (!status)
		local->jump_unsent = list_is_linked(&local->links[QUEUE_UNSENT]);
	return status;
}

/* Such an edit must come after the entity's earlier changes. */
static tickrelay_status queue_at_once(tickrelay_client *client, struct local_entity *entity,
				      enum edit_kind kind, struct bytes body)
{
	return queue_term(client) && queue_changes(client, entity) && push(client, kind, body)
		       ? TICKRELAY_OK
		       : TICKRELAY_FULL;
}

static tickrelay_status queue_transfer(tickrelay_client *client, struct local_entity *entity,
				       enum edit_kind kind, uint16_t owner)
{
	uint8_t buffer[sizeof entity->id + sizeof owner];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, entity->id);
	write_u16(&body, owner);
	return queue_at_once(client, entity, kind, writer_bytes(&body));
}

tickrelay_status tickrelay_give(tickrelay_client *client, uint32_t entity, uint16_t owner)
{
	struct local_entity *local;
	tickrelay_status status = find_to_edit(client, entity, &local);
	return status ? status : queue_transfer(client, local, EDIT_GIVE, owner);
}

tickrelay_status tickrelay_take(tickrelay_client *client, uint32_t entity)
{
	struct local_entity *local;
	tickrelay_status status = find_to_edit(client, entity, &local);
	if (status)
		return status;
	return local_entity_kind(&client->replica->table, local)->take == TAKE_NEVER
		       ? TICKRELAY_NOT_ALLOWED
		       : queue_transfer(client, local, EDIT_TAKE, local->owner);
}

tickrelay_status tickrelay_remove(tickrelay_client *client, uint32_t entity)
{
	struct local_entity *local;
	tickrelay_status status = find_to_edit(client, entity, &local);
	if (!status)
		status = queue_at_once(client, local, EDIT_REMOVE,
				       (struct bytes){(const uint8_t *)&entity, sizeof entity});
	if (status)
		return status;
	local->exists = local->shown = false;
	local->retained = 0;
	local->spawned_or_removed_by = client->replica->edits;
	entity_table_queue(&client->replica->table, QUEUE_REMOVED, local);
	return TICKRELAY_OK;
}
