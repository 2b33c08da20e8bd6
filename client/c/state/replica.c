/* Following the relay's STATE parts through changes of view, host and relay. */
#include <assert.h>
#include <stdlib.h>

#include "client/c/state/internal.h"

/* A game that takes no events for so long does not simulate. */
enum { IDLE_GAME_US = 750 * US_PER_MS };

void replica_free(tickrelay_client *client)
{
	if (client->replica)
		entity_table_free(&client->replica->table);
	free(client->replica);
}

static void name_host(struct replica *replica, uint16_t seat, uint16_t host, uint16_t term)
{
	if (host == replica->named_host && term == replica->term)
		return;
	/* We are host for the game only once we hold all the state. */
	if (host != seat || replica->hosting)
		replica->host = host == seat ? NO_HOST : host;
	replica->named_host = host;
	replica->term = term;
	replica->hosting = replica->term_owed = replica->resigned = false;
}

static void start_over(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	send_queue_clear(&client->inputs);
	name_host(replica, own_seat(client), NO_HOST, 0);
	replica->emptied_due = true;
	replica->orphans_until_us = client->now_us + REPUBLISH_US;
	retained_begin(client);
	for_each_local_entity (entity, &replica->table) {
		bool ours = entity->owner == own_seat(client) ||
			    entity->spawned_or_removed_by == EDIT_UNSENT;
		entity->orphan = entity->exists && !ours && entity->owner == OWNER_HOST;
		if (entity->exists && ours)
			edits_republish(client, entity);
		else
			edits_drop(&replica->table, entity);
	}
}

void replica_connect(tickrelay_client *client, const struct welcome *welcome)
{
	struct replica *replica = client->replica;
	/* The game could not know that this room takes no inputs. */
	if (!replica && welcome->flags & WELCOME_STATE)
		send_queue_clear(&client->inputs);
	if (!replica)
		return;
	assert(client->inputs.first_sequence == welcome->next_input);
	replica->stream = (struct state_stream){0};
	if (replica->era != welcome->era)
		start_over(client);
	replica->era = welcome->era;
	replica->term_owed = replica->hosting;
}

void replica_take_schema(tickrelay_client *client, struct reader *body)
{
	struct schema schema;
	client_answer_soon(client);
	if (client->replica || !client_is_in_state_room(client) ||
	    !schema_read_outline(&schema, body))
		return;
	struct replica *replica = client->replica = calloc(1, sizeof *replica);
	if (!replica)
		return;
	entity_table_init(&replica->table, &schema);
	replica->era = client->connection.welcome.era;
	replica->named_host = replica->host = replica->host_shown = NO_HOST;
	replica->schema_due = true;
	replica->unread_since_us = NEVER;
}

static void begin_view(struct replica *replica, uint8_t view)
{
	replica->stream.view = view;
	replica->stream.view_state = VIEW_SYNCING;
	replica->synced_due = false;
	for_each_local_entity (entity, &replica->table)
		entity->stale = !is_pending(replica, entity->spawned_or_removed_by);
}

static void complete_view(struct replica *replica)
{
	replica->stream.view_state = VIEW_SYNCED;
	replica->synced_due = true;
	for_each_local_entity (entity, &replica->table)
		if (entity->exists && entity->stale && !entity->orphan)
			entity_events_note_gone(&replica->table, entity, false);
}

static void resolve_orphans(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	bool adopts = replica->hosting || (replica->named_host == NO_HOST &&
					   client->connection.welcome.role == ROLE_AUTHORITY);
	replica->orphans_until_us = 0;
	for_each_local_entity (entity, &replica->table) {
		if (!entity->exists || !entity->orphan)
			continue;
		if (adopts)
			edits_republish(client, entity);
		else
			entity_events_note_gone(&replica->table, entity, false);
	}
}

static void take_sync(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	if (replica->stream.view_state != VIEW_SYNCED)
		complete_view(replica);
	bool became_host = replica->named_host == own_seat(client) && !replica->hosting;
	if (became_host) {
		replica->hosting = replica->term_owed = replica->host_due = true;
		replica->host = own_seat(client);
	}
	if (replica->orphans_until_us &&
	    (replica->named_host != NO_HOST || client->now_us >= replica->orphans_until_us))
		resolve_orphans(client);
	retained_review(client, became_host);
}

static void forget_removed(struct replica *replica)
{
	for (struct local_entity *entity;
	     (entity = entity_table_next(&replica->table, QUEUE_REMOVED, NULL)) &&
	     !is_pending(replica, entity->spawned_or_removed_by);) {
		list_remove(&entity->links[QUEUE_REMOVED]);
		entity_table_release(&replica->table, entity);
	}
}

static void note_taken(struct state_stream *stream, uint16_t serial)
{
	int ahead = distance16(serial, stream->newest_serial);
	if (ahead > 0) {
		stream->taken = (ahead < STATE_WINDOW ? stream->taken << ahead : 0) | 1;
		stream->newest_serial = serial;
	} else if (-ahead < STATE_WINDOW) {
		stream->taken |= UINT64_C(1) << -ahead;
	}
}

void replica_take_state(tickrelay_client *client, struct reader *body, uint16_t next_input)
{
	struct replica *replica = client->replica;
	struct state_head head;
	read_into(body, &head, sizeof head);
	if (!replica || body->failed)
		return;
	struct state_stream *stream = &replica->stream;
	bool is_first = stream->view_state == VIEW_NONE;
	if (!is_first && head.tick < replica->ticks.heard)
		return;
	uint16_t pending =
		(uint16_t)(client->inputs.first_sequence + client->inputs.count - next_input);
	stream->edits_taken = replica->edits - min(pending, replica->edits);
	if (is_first || head.tick != replica->ticks.heard)
		ticks_hear(&replica->ticks, head.tick, is_first, client->clock.period_us,
			   client->connection.link.jitter_us, client->now_us);
	ticks_note_pause(&replica->ticks, head.flags & STATE_PAUSED);
	replica->unread_since_us = min(replica->unread_since_us, client->now_us);
	if (is_first || head.view != stream->view)
		begin_view(replica, head.view);
	if (replica->hosting)
		replica->hosted_us = client->now_us;
	name_host(replica, own_seat(client), head.host, head.term);
	forget_removed(replica);

	if (updates_take(client, body))
		note_taken(stream, head.serial);
	if (head.flags & STATE_SYNCED)
		take_sync(client);
	else
		client_answer_soon(client);
}

uint64_t replica_deadline(const tickrelay_client *client)
{
	return client->replica && client->replica->named_host == own_seat(client)
		       ? client->connection.answered_us + HOST_HEARTBEAT_US
		       : NEVER;
}

uint64_t replica_tick_deadline(const tickrelay_client *client)
{
	return client->replica && client->options.tick_events && !client->reason
		       ? ticks_due_us(&client->replica->ticks)
		       : NEVER;
}

tickrelay_status tickrelay_resign(tickrelay_client *client)
{
	if (!client->replica || !client->replica->hosting)
		return TICKRELAY_NOT_ALLOWED;
	client->replica->resigned = true;
	client_answer_soon(client);
	return TICKRELAY_OK;
}

uint16_t replica_host(const tickrelay_client *client)
{
	return client->replica ? client->replica->named_host : NO_HOST;
}

void replica_write_held(const tickrelay_client *client, struct writer *parts)
{
	const struct replica *replica = client->replica;
	if (!replica)
		return;
	uint64_t unread_us = client->now_us - min(replica->unread_since_us, client->now_us);
	bool declines = replica->resigned || unread_us > IDLE_GAME_US + client->clock.period_us;
	write_part_head(parts, PART_STATE_HELD, sizeof(uint16_t) + sizeof(uint64_t) + declines);
	write_u16(parts, replica->stream.newest_serial);
	write_u64(parts, replica->stream.taken);
	if (declines)
		write_u8(parts, HELD_DECLINES_HOST);
}
