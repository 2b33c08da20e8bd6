/* A replica's events. What the game has not yet read of an entity merges, so none pile up. */
#include "client/c/state/internal.h"

_Static_assert((int)TICKRELAY_FAULT_TAKEN == FAULT_TAKEN && TICKRELAY_NO_SEAT == NO_HOST,
	       "the public numbers follow the wire's");

void entity_events_note_left(struct entity_table *table, struct local_entity *entity, bool removed)
{
	edits_drop(table, entity);
	entity->exists = false;
	if (entity->shown) {
		entity->shown = false;
		entity->left = true;
		entity->removed = removed;
		entity_table_queue(table, QUEUE_EVENTS, entity);
	} else if (!entity->left && !entity->fault) {
		list_remove(&entity->links[QUEUE_EVENTS]);
	}
}

void entity_events_note_gone(struct entity_table *table, struct local_entity *entity, bool removed)
{
	entity_events_note_left(table, entity, removed);
	entity_table_release(table, entity);
}

static bool take_event(struct local_entity *entity, tickrelay_event *event)
{
	if (entity->fault) {
		event->type = TICKRELAY_EVENT_REFUSED;
		event->fault = entity->fault;
		if (entity->faulty_property != NO_PROPERTY)
			event->properties = UINT32_C(1) << entity->faulty_property;
		entity->fault = FAULT_NONE;
	} else if (take_flag(&entity->left)) {
		event->type = TICKRELAY_EVENT_LEAVE;
		event->removed = entity->removed;
	} else if (entity->exists && (!entity->shown || entity->changed || entity->given)) {
		event->type = entity->shown ? TICKRELAY_EVENT_CHANGE : TICKRELAY_EVENT_ENTER;
		event->properties = entity->changed;
		entity->shown = true;
		entity->given = false;
		entity->changed = 0;
	} else {
		return false;
	}
	event->entity = entity->id;
	return true;
}

static bool next_entity_event(struct entity_table *table, tickrelay_event *event)
{
	for (struct local_entity *entity;
	     (entity = entity_table_next(table, QUEUE_EVENTS, NULL));) {
		if (take_event(entity, event))
			return true;
		list_remove(&entity->links[QUEUE_EVENTS]);
		entity_table_release(table, entity);
	}
	return false;
}

bool replica_next_event(tickrelay_client *client, tickrelay_event *event)
{
	struct replica *replica = client->replica;
	if (!replica)
		return false;
	replica->unread_since_us = NEVER;
	if (take_flag(&replica->schema_due)) {
		event->type = TICKRELAY_EVENT_SCHEMA;
	} else if (take_flag(&replica->emptied_due)) {
		event->type = TICKRELAY_EVENT_EMPTIED;
	} else if (next_entity_event(&replica->table, event)) {
		return true;
	} else if (take_flag(&replica->synced_due)) {
		event->type = TICKRELAY_EVENT_SYNCED;
	} else if ((take_flag(&replica->host_due) && replica->hosting) ||
		   replica->host != replica->host_shown) {
		event->type = TICKRELAY_EVENT_HOST;
		event->seat = replica->host_shown = replica->host;
	} else if (replica_tick_deadline(client) <= client->now_us) {
		event->type = TICKRELAY_EVENT_TICK;
		event->frame.number = ++replica->ticks.given;
	} else {
		return false;
	}
	return true;
}

void replica_describe(const tickrelay_client *client, tickrelay_info *info)
{
	info->state_room = client_is_in_state_room(client);
	info->host = client->replica ? client->replica->host_shown : NO_HOST;
	info->tick = client->replica ? client->replica->ticks.heard : 0;
}
