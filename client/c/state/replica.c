/* Following the relay's STATE parts through changes of view, host and relay. */
#include <stdlib.h>

#include "client/c/state/internal.h"

/* Positions are drawn late enough for one datagram to be lost, and within the trail's reach. */
enum { DRAW_TICKS_MIN = 2, DRAW_TICKS_MAX = TRAIL_POINTS - 3, DRAW_SMOOTHING = 16 };

void replica_free(tickrelay_client *client)
{
	if (client->replica)
		copies_free(&client->replica->copies);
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
	replica->hosting = replica->term_owed = false;
}

static void start_over(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	send_queue_clear(&client->inputs);
	name_host(replica, own_seat(client), NO_HOST, 0);
	replica->emptied_due = true;
	replica->orphans_until_us = client->now_us + REPUBLISH_US;
	retained_begin(client);
	for_each_copy (copy, &replica->copies) {
		bool ours = copy->owner == own_seat(client) || copy->reshaped_by == EDIT_UNSENT;
		copy->orphan = copy->exists && !ours && copy->owner == OWNER_HOST;
		if (copy->exists && ours)
			edits_republish(client, copy);
		else
			edits_drop(&replica->copies, copy);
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
	replica->feed = (struct feed){0};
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
	copies_init(&replica->copies, &schema);
	replica->era = client->connection.welcome.era;
	replica->named_host = replica->host = replica->host_shown = NO_HOST;
	replica->schema_due = true;
}

static void follow_tick(tickrelay_client *client, uint32_t tick)
{
	struct replica *replica = client->replica;
	struct feed *feed = &replica->feed;
	uint64_t period_us = client->clock.period_us;
	uint64_t delay_us =
		min(DRAW_TICKS_MIN * period_us + 2 * (uint64_t)client->connection.link.jitter_us,
		    DRAW_TICKS_MAX * period_us);
	uint64_t expected_us = feed->draw_at_us + (tick - replica->tick) * period_us;
	int64_t error_us = (int64_t)(client->now_us + delay_us - expected_us);
	bool plausible = feed->begun && (uint64_t)llabs(error_us) < 2 * delay_us;
	feed->draw_at_us = expected_us + (uint64_t)(error_us / (plausible ? DRAW_SMOOTHING : 1));
	replica->tick = tick;
}

static void begin_view(struct replica *replica, uint8_t view)
{
	replica->feed.view = view;
	replica->feed.synced = replica->synced_due = false;
	for_each_copy (copy, &replica->copies)
		copy->stale = !is_pending(replica, copy->reshaped_by);
}

static void complete_view(struct replica *replica)
{
	replica->feed.synced = replica->synced_due = true;
	for_each_copy (copy, &replica->copies)
		if (copy->exists && copy->stale && !copy->orphan)
			news_note_gone(&replica->copies, copy, false);
}

static void settle_orphans(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	bool adopts = replica->hosting || (replica->named_host == NO_HOST &&
					   client->connection.welcome.role == ROLE_AUTHORITY);
	replica->orphans_until_us = 0;
	for_each_copy (copy, &replica->copies) {
		if (!copy->exists || !copy->orphan)
			continue;
		if (adopts)
			edits_republish(client, copy);
		else
			news_note_gone(&replica->copies, copy, false);
	}
}

static void take_sync(tickrelay_client *client)
{
	struct replica *replica = client->replica;
	if (!replica->feed.synced)
		complete_view(replica);
	bool became_host = replica->named_host == own_seat(client) && !replica->hosting;
	if (became_host) {
		replica->hosting = replica->term_owed = replica->host_due = true;
		replica->host = own_seat(client);
	}
	if (replica->orphans_until_us &&
	    (replica->named_host != NO_HOST || client->now_us >= replica->orphans_until_us))
		settle_orphans(client);
	retained_review(client, became_host);
}

static void forget_removed(struct replica *replica)
{
	for (struct copy *copy; (copy = copies_next(&replica->copies, QUEUE_REMOVED, NULL)) &&
				!is_pending(replica, copy->reshaped_by);) {
		ring_leave(&copy->places[QUEUE_REMOVED]);
		copies_release(&replica->copies, copy);
	}
}

static void note_taken(struct feed *feed, uint16_t serial)
{
	int ahead = distance16(serial, feed->newest_serial);
	if (ahead > 0) {
		feed->taken = (ahead < STATE_WINDOW ? feed->taken << ahead : 0) | 1;
		feed->newest_serial = serial;
	} else if (-ahead < STATE_WINDOW) {
		feed->taken |= UINT64_C(1) << -ahead;
	}
}

void replica_take_state(tickrelay_client *client, struct reader *body, uint16_t next_input)
{
	struct replica *replica = client->replica;
	struct state_head head;
	read_into(body, &head, sizeof head);
	if (!replica || body->failed || (replica->feed.begun && head.tick < replica->tick))
		return;
	struct feed *feed = &replica->feed;
	uint16_t pending =
		(uint16_t)(client->inputs.first_sequence + client->inputs.count - next_input);
	feed->edits_taken = replica->edits - min(pending, replica->edits);
	if (!feed->begun || head.tick != replica->tick)
		follow_tick(client, head.tick);
	if (!feed->begun || head.view != feed->view)
		begin_view(replica, head.view);
	feed->begun = true;
	name_host(replica, own_seat(client), head.host, head.term);
	forget_removed(replica);

	if (updates_take(client, body))
		note_taken(feed, head.serial);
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

void replica_write_held(const tickrelay_client *client, struct writer *parts)
{
	if (!client->replica)
		return;
	write_part_head(parts, PART_STATE_HELD, sizeof(uint16_t) + sizeof(uint64_t));
	write_u16(parts, client->replica->feed.newest_serial);
	write_u64(parts, client->replica->feed.taken);
}
