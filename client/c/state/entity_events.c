/* A replica's events. What the game has not yet read of an entity merges, so none pile up. */
#include "client/c/state/internal.h"

_Static_assert((int)TICKRELAY_FAULT_TOO_MANY == FAULT_TOO_MANY && TICKRELAY_NO_SEAT == NO_HOST,
	       "the public numbers follow the wire's");

void news_note_gone(struct copies *copies, struct copy *copy, bool removed)
{
	edits_drop(copies, copy);
	copy->exists = false;
	if (copy->shown) {
		copy->shown = false;
		copy->left = true;
		copy->removed = removed;
		copies_queue(copies, QUEUE_NEWS, copy);
	} else if (!copy->left && !copy->fault) {
		ring_leave(&copy->places[QUEUE_NEWS]);
	}
	copies_release(copies, copy);
}

static bool tell(struct copy *copy, tickrelay_event *event)
{
	if (copy->fault) {
		event->type = TICKRELAY_EVENT_REFUSED;
		event->fault = copy->fault;
		if (copy->faulty_property != NO_PROPERTY)
			event->properties = UINT32_C(1) << copy->faulty_property;
		copy->fault = FAULT_NONE;
	} else if (take_flag(&copy->left)) {
		event->type = TICKRELAY_EVENT_LEAVE;
		event->removed = copy->removed;
	} else if (copy->exists && (!copy->shown || copy->changed || copy->given)) {
		event->type = copy->shown ? TICKRELAY_EVENT_CHANGE : TICKRELAY_EVENT_ENTER;
		event->properties = copy->changed;
		copy->shown = true;
		copy->given = false;
		copy->changed = 0;
	} else {
		return false;
	}
	event->entity = copy->id;
	return true;
}

static bool tell_of_entities(struct copies *copies, tickrelay_event *event)
{
	for (struct copy *copy; (copy = copies_next(copies, QUEUE_NEWS, NULL));) {
		if (tell(copy, event))
			return true;
		ring_leave(&copy->places[QUEUE_NEWS]);
		copies_release(copies, copy);
	}
	return false;
}

bool replica_next_event(tickrelay_client *client, tickrelay_event *event)
{
	struct replica *replica = client->replica;
	if (!replica)
		return false;
	if (take_flag(&replica->schema_due)) {
		event->type = TICKRELAY_EVENT_SCHEMA;
	} else if (take_flag(&replica->emptied_due)) {
		event->type = TICKRELAY_EVENT_EMPTIED;
	} else if (tell_of_entities(&replica->copies, event)) {
		return true;
	} else if (take_flag(&replica->synced_due)) {
		event->type = TICKRELAY_EVENT_SYNCED;
	} else if ((take_flag(&replica->host_due) && replica->hosting) ||
		   replica->host != replica->host_shown) {
		event->type = TICKRELAY_EVENT_HOST;
		event->seat = replica->host_shown = replica->host;
	} else {
		return false;
	}
	return true;
}

void replica_describe(const tickrelay_client *client, tickrelay_info *info)
{
	info->state_room = client_is_in_state_room(client);
	info->host = client->replica ? client->replica->host_shown : NO_HOST;
	info->tick = client->replica ? client->replica->tick : 0;
}
