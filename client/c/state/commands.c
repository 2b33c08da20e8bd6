/*
 * Commands, which travel in two of an entity's properties, and so outlast a change of host. The
 * owner's has a u16 number and the sized commands from that one on, and the other the next to
 * apply.
 */
#include "client/c/state/internal.h"

/* If a host is deposed, its last writes are undone, and its own commands are needed again. */
enum { APPLIED_KEPT_BY_HOST = 16, UNDONE_WITHIN_US = 2 * US_PER_S };

struct backlog {
	int list_property, applied_property;
	size_t capacity;
	uint16_t first;
	uint16_t applied; /* so many of the first */
	struct reader commands;
};

static bool has_shape(const struct schema *schema, int index, enum property_type type)
{
	return index != NO_PROPERTY && schema->properties[index].type == type &&
	       (type == TYPE_BYTES || schema->properties[index].length == 1);
}

static bool skip(struct reader *commands, size_t count)
{
	while (count-- && !commands->failed)
		read_sized(commands);
	return !commands->failed;
}

static tickrelay_status find_backlog(const tickrelay_client *client, uint32_t id,
				     struct backlog *backlog)
{
	if (!client->replica)
		return TICKRELAY_NOT_JOINED;
	const struct entity_table *table = &client->replica->table;
	const struct local_entity *entity = entity_table_find(table, id);
	uint8_t list = schema_find_property(&table->schema, "commands");
	uint8_t applied = schema_find_property(&table->schema, "commands_applied");
	if (!has_shape(&table->schema, list, TYPE_BYTES) ||
	    !has_shape(&table->schema, applied, TYPE_U16))
		return TICKRELAY_NOT_ALLOWED;
	if (!entity)
		return TICKRELAY_NO_SUCH_ENTITY;

	struct bytes value = local_entity_value(table, entity, list);
	struct reader all = reader_of(value.data, value.size);
	uint16_t next, first = read_u16(&all);
	memcpy(&next, local_entity_value(table, entity, applied).data, sizeof next);
	*backlog = (struct backlog){
		list, applied, table->schema.properties[list].length, all.failed ? next : first,
		0,    all};
	/* After a crash, the count is zero until its writer is back. */
	if (skip(&all, (uint16_t)(next - first)))
		backlog->applied = (uint16_t)(next - first);
	return TICKRELAY_OK;
}

/* A host's commands that the relay has not answered for, and one that it may have applied since. */
static unsigned unconfirmed(const struct replica *replica)
{
	unsigned count = 0;
	for (unsigned i = 0; i < COMMAND_EDITS_KEPT; i++)
		count += is_pending(replica, replica->command_edits[i]);
	return count == COMMAND_EDITS_KEPT ? UINT16_MAX : count + (count > 0);
}

tickrelay_status tickrelay_add_command(tickrelay_client *client, uint32_t entity,
				       const void *command, size_t size)
{
	struct backlog backlog;
	tickrelay_status status = find_backlog(client, entity, &backlog);
	if (status)
		return status;
	size_t needed = sizeof backlog.first + length_bytes(size) + min(size, backlog.capacity);
	if (needed > backlog.capacity)
		return TICKRELAY_TOO_LARGE;
	struct replica *replica = client->replica;
	bool was_host =
		replica->hosted_us && client->now_us < replica->hosted_us + UNDONE_WITHIN_US;
	for (unsigned kept = unconfirmed(replica);
	     backlog.applied > kept && (backlog.applied > (was_host ? APPLIED_KEPT_BY_HOST : 0) ||
					reader_left(&backlog.commands) + needed > backlog.capacity);
	     backlog.applied--, backlog.first++)
		read_sized(&backlog.commands);
	uint8_t buffer[ENTITY_BYTES_MAX];
	struct writer list = writer_of(buffer, backlog.capacity);
	struct bytes earlier = read_rest(&backlog.commands);
	write_u16(&list, backlog.first);
	write_bytes(&list, earlier.data, earlier.size);
	write_sized(&list, (struct bytes){command, size});
	if (list.failed)
		return TICKRELAY_FULL;
	edits_separate(client, entity);
	status = tickrelay_set(client, entity, backlog.list_property, buffer, writer_size(&list));
	edits_separate(client, entity);
	if (replica->hosting)
		replica->command_edits[replica->commands_added++ % COMMAND_EDITS_KEPT] =
			replica->edits;
	return status;
}

bool tickrelay_get_command(const tickrelay_client *client, uint32_t entity, size_t index,
			   tickrelay_bytes *command)
{
	struct backlog backlog;
	if (find_backlog(client, entity, &backlog) || !skip(&backlog.commands, backlog.applied) ||
	    !skip(&backlog.commands, index))
		return false;
	struct bytes found = read_sized(&backlog.commands);
	*command = (tickrelay_bytes){found.data, found.size};
	return !backlog.commands.failed;
}

tickrelay_status tickrelay_apply_commands(tickrelay_client *client, uint32_t entity, size_t count)
{
	struct backlog backlog;
	tickrelay_status status = find_backlog(client, entity, &backlog);
	if (status || !count)
		return status;
	uint16_t next = (uint16_t)(backlog.first + backlog.applied + count);
	return skip(&backlog.commands, backlog.applied) && skip(&backlog.commands, count)
		       ? tickrelay_set(client, entity, backlog.applied_property, &next, sizeof next)
		       : TICKRELAY_INVALID;
}
