/* Applying the relay's updates to the copies. */
#include "client/c/state/internal.h"

static void apply(tickrelay_client *client, struct copy *copy, const struct values *values,
		  bool glides)
{
	struct replica *replica = client->replica;
	struct copies *copies = &replica->copies;
	uint32_t changed = 0;
	for_each_bit (index, values->properties)
		if (!is_pending(replica, copy->written_by[index]) &&
		    copy_store(copies, copy, index, values->of[index]))
			changed |= UINT32_C(1) << index;
	copy->changed |= changed;
	if (changed || copy->given || !copy->shown)
		copies_queue(copies, QUEUE_NEWS, copy);
	if (copies->schema.position == NO_PROPERTY || !(changed >> copies->schema.position & 1))
		return;
	float position[TRAIL_AXES];
	copy_position(copies, copy, position);
	if (glides)
		trail_extend(&copy->trail, position, replica->feed.draw_at_us, client->now_us);
	else
		trail_jump(&copy->trail, position);
}

static bool take_change(tickrelay_client *client, struct copy *copy, struct reader *body)
{
	struct values values;
	if (!values_read(&values, &client->replica->copies.schema, body))
		return false;
	if (!copy->exists)
		return true;
	copy->retained &= ~values.properties;
	apply(client, copy, &values, true);
	return true;
}

static bool take_enter(tickrelay_client *client, struct copy *copy, struct reader *body)
{
	struct copies *copies = &client->replica->copies;
	uint16_t owner = read_u16(body);
	uint8_t flags = read_u8(body);
	struct values values;
	if (!values_read(&values, &copies->schema, body))
		return false;
	bool has_new_owner = reader_left(body) && read_u8(body) & ENTER_NEW_OWNER;
	copy->retained &= has_new_owner ? 0 : ~values.properties;
	for (unsigned index = 0; index < copies->schema.count; index++) {
		if ((values.properties | copy->retained) >> index & 1)
			continue;
		values.of[index] = copy_blank(copies, index);
		values.properties |= UINT32_C(1) << index;
	}
	bool glides = copy->exists && !copy->fault;
	if (copy->exists)
		copy->given |= copy->owner != owner || copy->flags != flags;
	else
		copy_begin(copies, copy);
	copy->owner = owner;
	copy->flags = flags;
	copy->stale = copy->orphan = false;
	apply(client, copy, &values, glides);
	retained_write(client, copy);
	return true;
}

static bool take_fault(struct copies *copies, struct copy *copy, struct reader *body)
{
	uint8_t fault = read_u8(body), property = read_u8(body);
	if (body->failed)
		return false;
	copy->fault = fault;
	copy->faulty_property = property < copies->schema.count ? property : NO_PROPERTY;
	copies_queue(copies, QUEUE_NEWS, copy);
	/* Later moves start where this one ended, so a game that keeps moving is put back too. */
	if ((fault == FAULT_TOO_FAST || fault == FAULT_BLOCKED) &&
	    copy->faulty_property != NO_PROPERTY && copy->reshaped_by != EDIT_UNSENT)
		copy->written_by[property] = 0;
	return true;
}

static bool take_update(tickrelay_client *client, struct part *update)
{
	struct replica *replica = client->replica;
	struct reader *body = &update->body;
	if (update->kind > UPDATE_FAULT)
		return true;
	uint32_t id = read_u32(body);
	struct copy *copy = body->failed ? NULL : copies_claim(&replica->copies, id);
	if (!copy)
		return false;
	bool taken = true;
	if (update->kind == UPDATE_FAULT) {
		taken = take_fault(&replica->copies, copy, body);
	} else if (is_pending(replica, copy->reshaped_by)) {
		return true;
	} else if (update->kind == UPDATE_CHANGE) {
		taken = take_change(client, copy, body);
	} else if (update->kind == UPDATE_ENTER) {
		taken = take_enter(client, copy, body);
	} else if (copy->exists) {
		bool removed = read_u8(body);
		/* One that is stale has yet to be published again, and the relay only lacks it. */
		if (removed && !copy->stale)
			copy->retained = 0;
		news_note_gone(&replica->copies, copy, removed);
		return true;
	}
	copies_release(&replica->copies, copy);
	return taken;
}

bool updates_take(tickrelay_client *client, struct reader *updates)
{
	for (struct part update; read_part(updates, &update);)
		if (!take_update(client, &update))
			return false;
	return !updates->failed;
}
