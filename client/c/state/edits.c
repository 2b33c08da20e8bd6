/* The game's changes to entities, and the inputs that carry them. */
#include "client/c/state/internal.h"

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

static uint32_t unsent_properties(const struct copies *copies, const struct copy *copy)
{
	uint32_t properties = 0;
	for (unsigned index = 0; index < copies->schema.count; index++)
		properties |= (uint32_t)(copy->written_by[index] == EDIT_UNSENT) << index;
	return properties;
}

static bool queue_changes(tickrelay_client *client, struct copy *copy)
{
	struct replica *replica = client->replica;
	const struct schema *schema = &replica->copies.schema;
	uint32_t properties = unsent_properties(&replica->copies, copy);
	bool spawns = copy->reshaped_by == EDIT_UNSENT;
	uint8_t buffer[INPUT_BYTES_MAX];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, copy->id);
	if (spawns) {
		write_u16(&body, copy->owner);
		write_u8(&body, copy->flags);
	}
	mask_write(schema, &body, properties);
	for_each_bit (index, properties)
		property_write(&schema->properties[index], &body,
			       copy_value(&replica->copies, copy, index));
	if ((spawns || properties) &&
	    !push(client, spawns ? EDIT_SPAWN : EDIT_WRITE, writer_bytes(&body)))
		return false;

	if (spawns)
		copy->reshaped_by = replica->edits;
	for_each_bit (index, properties)
		copy->written_by[index] = replica->edits;
	ring_leave(&copy->places[QUEUE_UNSENT]);
	return true;
}

void replica_queue_edits(tickrelay_client *client)
{
	if (!client->replica || !queue_term(client))
		return;
	struct copy *copy;
	while (client->inputs.size < QUEUED_BYTES_ENOUGH &&
	       (copy = copies_next(&client->replica->copies, QUEUE_UNSENT, NULL)))
		queue_changes(client, copy);
}

bool replica_has_edits(const tickrelay_client *client)
{
	return client->replica && ring_is_linked(&client->replica->copies.queues[QUEUE_UNSENT]);
}

void edits_drop(const struct copies *copies, struct copy *copy)
{
	memset(copy->written_by, 0, copies->schema.count * sizeof *copy->written_by);
	ring_leave(&copy->places[QUEUE_UNSENT]);
}

void edits_republish(tickrelay_client *client, struct copy *copy)
{
	struct copies *copies = &client->replica->copies;
	bool authority = client->connection.welcome.role == ROLE_AUTHORITY;
	unsigned parties =
		PARTY_EVERYONE | PARTY_OWNER | (client->replica->hosting ? PARTY_HOST : 0);
	for (unsigned index = 0; index < copies->schema.count; index++) {
		bool writable = authority || copies->schema.properties[index].writers & parties;
		/* Zeros that were never written may be out of range. */
		copy->written_by[index] =
			writable && !copy_is_blank(copies, copy, index) ? EDIT_UNSENT : 0;
	}
	copy->reshaped_by = EDIT_UNSENT;
	copy->stale = copy->orphan = false;
	copies_queue(copies, QUEUE_UNSENT, copy);
	retained_write(client, copy);
}

static tickrelay_status check_may_edit(const tickrelay_client *client)
{
	if (client->phase == PHASE_CLOSED || client->leaving || client->reason ||
	    !client->ever_joined)
		return TICKRELAY_NOT_JOINED;
	if (!client_is_in_state_room(client) || client->connection.welcome.role == ROLE_SPECTATOR)
		return TICKRELAY_NOT_ALLOWED;
	return client->replica ? TICKRELAY_OK : TICKRELAY_NOT_JOINED;
}

static tickrelay_status find_to_edit(const tickrelay_client *client, uint32_t id,
				     struct copy **copy)
{
	tickrelay_status status = check_may_edit(client);
	if (status)
		return status;
	*copy = copies_find(&client->replica->copies, id);
	return *copy ? TICKRELAY_OK : TICKRELAY_NO_SUCH_ENTITY;
}

tickrelay_status tickrelay_spawn(tickrelay_client *client, uint32_t entity, uint16_t owner,
				 unsigned flags)
{
	tickrelay_status status = check_may_edit(client);
	if (status)
		return status;
	if (!entity || flags & ~ENTITY_FLAGS)
		return TICKRELAY_INVALID;
	struct copies *copies = &client->replica->copies;
	struct copy *copy = copies_claim(copies, entity);
	if (!copy || copy->exists)
		return copy ? TICKRELAY_EXISTS : TICKRELAY_NO_MEMORY;
	copy->retained = 0;
	copy_begin(copies, copy);
	copy->owner = owner;
	copy->flags = (uint8_t)flags;
	copy->shown = true;
	copy->left = false;
	copy->reshaped_by = EDIT_UNSENT;
	copies_queue(copies, QUEUE_UNSENT, copy);
	return TICKRELAY_OK;
}

tickrelay_status tickrelay_set(tickrelay_client *client, uint32_t entity, int property,
			       const void *value, size_t size)
{
	struct copy *copy;
	tickrelay_status status = find_to_edit(client, entity, &copy);
	if (status)
		return status;
	struct copies *copies = &client->replica->copies;
	if (property < 0 || property >= copies->schema.count)
		return TICKRELAY_INVALID;
	const struct property *shape = &copies->schema.properties[property];
	if (shape->type == TYPE_BYTES ? size > shape->length : size != property_bytes(shape))
		return TICKRELAY_INVALID;

	if (copy_store(copies, copy, (unsigned)property, (struct bytes){value, size}) ||
	    copy->reshaped_by == EDIT_UNSENT) {
		copy->written_by[property] = EDIT_UNSENT;
		copies_queue(copies, QUEUE_UNSENT, copy);
	}
	if (property == copies->schema.position)
		copy_jump(copies, copy);
	return TICKRELAY_OK;
}

/* Such an edit must come after the entity's earlier changes. */
static tickrelay_status queue_at_once(tickrelay_client *client, struct copy *copy,
				      enum edit_kind kind, struct bytes body)
{
	return queue_term(client) && queue_changes(client, copy) && push(client, kind, body)
		       ? TICKRELAY_OK
		       : TICKRELAY_FULL;
}

tickrelay_status tickrelay_give(tickrelay_client *client, uint32_t entity, uint16_t owner)
{
	uint8_t buffer[sizeof entity + sizeof owner];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, entity);
	write_u16(&body, owner);
	struct copy *copy;
	tickrelay_status status = find_to_edit(client, entity, &copy);
	return status ? status : queue_at_once(client, copy, EDIT_GIVE, writer_bytes(&body));
}

tickrelay_status tickrelay_remove(tickrelay_client *client, uint32_t entity)
{
	struct copy *copy;
	tickrelay_status status = find_to_edit(client, entity, &copy);
	if (!status)
		status = queue_at_once(client, copy, EDIT_REMOVE,
				       (struct bytes){(const uint8_t *)&entity, sizeof entity});
	if (status)
		return status;
	copy->exists = copy->shown = false;
	copy->retained = 0;
	copy->reshaped_by = client->replica->edits;
	copies_queue(&client->replica->copies, QUEUE_REMOVED, copy);
	return TICKRELAY_OK;
}
