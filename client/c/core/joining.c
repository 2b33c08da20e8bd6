/* Finding the room and joining it: at first, after a silence, and after it has moved. */
#include <assert.h>
#include <stdlib.h>

#include "client/c/core/client.h"

enum {
	ASK_STANDBY_AFTER_US = US_PER_S,
	STANDBY_JITTER_US = 50 * US_PER_MS,
	/* A join at a live relay is answered at once, so there only loss makes it repeat. */
	QUICK_JOINS = 10,
	/* A takeover, or a rejoin at a relay that fell silent, mostly waits whatever is sent. */
	QUICK_JOINS_AFTER_SILENCE = 3,
	/* One relay's "no such room" is final when the other has been silent this long. */
	DEAD_AFTER_US = 3 * US_PER_S,
	/* That silence may have been the client's own link, so the other gets a last chance. */
	LAST_CHANCE_US = 400 * US_PER_MS,
	/* With the last frame in hand, only the room's closing is left to help with. */
	TIMEOUT_AFTER_END_US = 3 * US_PER_S,
	/* Longer than any wait between two JOINs, counting both relays. */
	SUSPENDED_AFTER_US = JOIN_INTERVAL_US_MAX + JOIN_RETRY_US,
	/* Longer than a takeover. */
	ANY_EPOCH_AFTER_US = 3 * US_PER_S,
	FENCING_JOINS = 3,
	/* The repeats are for loss, and should not compete with those who are still rejoining. */
	FENCING_REPEAT_US = 2 * US_PER_S,
};

static bool is_same_node(const struct node_addresses *a, const struct node_addresses *b)
{
	return a->count && b->count && !memcmp(a->addresses, b->addresses, sizeof *a->addresses);
}

void joining_set_standby(tickrelay_client *client, const struct node_addresses *standby)
{
	/* Two attempts at one node would displace each other. */
	if (!standby->count || is_same_node(standby, &client->primary.node) ||
	    is_same_node(standby, &client->standby.node))
		return;
	attempt_end(&client->standby);
	client->standby.node = *standby;
}

void joining_begin(tickrelay_client *client)
{
	assert(client->phase != PHASE_CLOSED);
	reorder_buffer_init(client->reorder_buffer);
	client->frames->partial = 0;
	client->phase = PHASE_JOINING;
	client->give_up_at_us = 0;
	client->fencing_joins = 0;
	attempt_begin(&client->primary, 0,
		      client->standby.challenged_us ? QUICK_JOINS_AFTER_SILENCE : QUICK_JOINS);
}

/* Not at once, because all of a crashed node's players notice it together. */
static void ask_standby(tickrelay_client *client)
{
	uint64_t at_us =
		client->now_us + backoff_jitter_us(&client->standby.backoff, STANDBY_JITTER_US);
	attempt_begin(&client->standby, at_us, QUICK_JOINS_AFTER_SILENCE);
}

/* The node that the room has left serves as standby until the new one names another. */
static void set_primary(tickrelay_client *client, const struct node_addresses *node)
{
	struct node_addresses old = client->primary.node;
	client->primary.node = *node;
	attempt_end(&client->standby);
	if (is_same_node(node, &client->standby.node) || !client->standby.node.count)
		client->standby.node = is_same_node(node, &old) ? (struct node_addresses){0} : old;
}

void joining_follow(tickrelay_client *client, uint32_t epoch, const struct node_addresses *node)
{
	if (node->count) {
		client->epoch = epoch;
		set_primary(client, node);
	}
	if (client->ever_joined)
		client_note_stall(client);
	joining_begin(client);
	if (!node->count && !client->standby.active)
		ask_standby(client);
}

static uint64_t ask_standby_time(const tickrelay_client *client)
{
	if (client->standby.active || !client->standby.node.count)
		return NEVER;
	if (client->phase == PHASE_JOINING)
		return client->primary.refused_us ? 0 : client->began_us + ASK_STANDBY_AFTER_US;
	return client_stall_time(client);
}

static uint64_t fencing_time(const tickrelay_client *client)
{
	return client->fencing_joins ? client->fence_at_us : NEVER;
}

uint64_t joining_deadline(const tickrelay_client *client)
{
	return min(min(attempt_deadline(&client->primary), attempt_deadline(&client->standby)),
		   min(ask_standby_time(client), fencing_time(client)));
}

static size_t write_join(const tickrelay_client *client, struct attempt *attempt, uint8_t *datagram)
{
	struct join *join = &attempt->handshake.join;
	join->flags = (client->has_position ? JOIN_FROM_FRAME : 0) |
		      (client->ever_joined ? JOIN_SAME_SESSION : 0) |
		      (client->game_is_loading ? JOIN_LOADING : 0) |
		      (client->options.direct ? JOIN_DIRECT : 0);
	join->from_frame = client->next_frame;
	join->fingerprint = client->fingerprint;
	join->claim = recovery_log_claim(&client->recovery_log);
	return join_write(datagram, &attempt->handshake);
}

static struct attempt *other_attempt(tickrelay_client *client, const struct attempt *attempt)
{
	return attempt == &client->primary ? &client->standby : &client->primary;
}

static size_t transmit_attempt(tickrelay_client *client, struct attempt *attempt, uint8_t *datagram,
			       struct address *to)
{
	size_t size = attempt_write_evidence(attempt, datagram);
	/* First joins do not come all at once, and so need not spare a relay that seems dead. */
	bool other_answers = client->ever_joined && other_attempt(client, attempt)->challenged_us;
	if (!size && attempt_take_turn(attempt, other_answers, client->now_us))
		size = write_join(client, attempt, datagram);
	if (size)
		*to = attempt->node.addresses[attempt->address];
	return size;
}

/* Shows the old owner the new epoch. If it is alive after all, that makes it stop. */
static size_t transmit_fencing_join(tickrelay_client *client, uint8_t *datagram, struct address *to)
{
	client->fence_at_us = client->now_us + FENCING_REPEAT_US;
	client->fencing_joins--;
	memset(client->primary.handshake.join.cookie, 0, COOKIE_BYTES);
	*to = client->old_relay;
	return write_join(client, &client->primary, datagram);
}

static uint64_t join_timeout_us(const tickrelay_client *client)
{
	if (client->reason)
		return TIMEOUT_AFTER_END_US;
	return US_PER_MS *
	       max(client->options.join_timeout_ms, client->connection.welcome.patience_ms);
}

/* Only time spent asking counts, so an app that wakes from suspension still gets to ask. */
static void update_give_up_time(tickrelay_client *client)
{
	uint64_t gap_us = client->now_us - client->polled_us;
	if (!client->give_up_at_us) {
		client->began_us = client->now_us;
		client->give_up_at_us = client->now_us + join_timeout_us(client);
	} else if (gap_us > SUSPENDED_AFTER_US) {
		client->give_up_at_us += gap_us - SUSPENDED_AFTER_US;
	}
}

static enum reason reason_for_giving_up(const tickrelay_client *client)
{
	if (client->reason)
		return client->reason;
	return client->primary.other_version || client->standby.other_version
		       ? REASON_VERSION_MISMATCH
		       : REASON_UNREACHABLE;
}

size_t joining_transmit(tickrelay_client *client, uint8_t *datagram, struct address *to)
{
	if (client->phase == PHASE_JOINING)
		update_give_up_time(client);
	if (client->phase == PHASE_JOINING && client->now_us >= client->give_up_at_us) {
		client_close(client, reason_for_giving_up(client));
		return 0;
	}
	if (client->now_us >= fencing_time(client))
		return transmit_fencing_join(client, datagram, to);
	if (client->now_us >= ask_standby_time(client))
		ask_standby(client);
	size_t size = transmit_attempt(client, &client->primary, datagram, to);
	return size ? size : transmit_attempt(client, &client->standby, datagram, to);
}

/* One relay's "no such room" is not final, since the other may have the room, or be about to. */
static bool is_room_gone(tickrelay_client *client, struct attempt *refused)
{
	struct attempt *other = other_attempt(client, refused);
	if (!refused->refused_us) {
		refused->refused_us = max(client->now_us, 1);
		attempt_hurry(other, client->now_us);
	}
	return !other->node.count || other->refused_us ||
	       (other->silent_us >= DEAD_AFTER_US &&
		client->now_us >= refused->refused_us + LAST_CHANCE_US);
}

static void take_refusal(tickrelay_client *client, struct attempt *attempt, enum reason reason)
{
	if (reason == REASON_NO_SUCH_ROOM && !is_room_gone(client, attempt))
		return;
	/* The room may have ended because this client left it, and the CLOSE been lost. */
	if (reason == REASON_NO_SUCH_ROOM && client->leave_queued)
		reason = REASON_QUIT;
	client_close(client, client->reason ? client->reason : reason);
}

/*
 * A Redis that has lost writes gives out epochs again, so the room's run may not have the highest.
 * A search that leads nowhere therefore stops comparing them.
 */
static bool takes_any_epoch(const tickrelay_client *client)
{
	return client->phase == PHASE_JOINING && client->give_up_at_us &&
	       client->now_us - client->began_us >= ANY_EPOCH_AFTER_US;
}

static void take_redirect(tickrelay_client *client, struct reader *fields)
{
	uint32_t epoch = read_u32(fields);
	struct node_addresses node = node_addresses_read(fields);
	if (fields->failed || !node.count)
		return;
	bool is_later = epoch > client->epoch;
	if (is_same_node(&node, &client->primary.node) ? is_later && client->epoch
						       : is_later || takes_any_epoch(client))
		joining_follow(client, epoch, &node);
}

static void take_summons(tickrelay_client *client, struct attempt *attempt, struct reader *fields)
{
	struct summons summons;
	if (!summons_read(&summons, fields))
		return;
	if (!attempt->evidence.data || attempt->summons.record != summons.record) {
		free((void *)attempt->evidence.data);
		attempt->evidence = recovery_log_gather(&client->recovery_log, summons.record);
	}
	if (attempt->evidence.data)
		attempt->summons = summons;
	attempt_hurry(attempt, client->now_us);
}

static void take_welcome(tickrelay_client *client, struct attempt *attempt, struct reader *fields)
{
	struct welcome welcome;
	if (!welcome_read(&welcome, fields) ||
	    (welcome.run.epoch < client->epoch && !takes_any_epoch(client)))
		return;
	struct address relay = attempt->node.addresses[attempt->address], old_relay = client->relay;
	bool failed_over = attempt == &client->standby && client->ever_joined;
	bool connected = connection_begin(client, attempt, &welcome);
	if (attempt == &client->standby) {
		struct node_addresses node = attempt->node;
		set_primary(client, &node);
	}
	client->epoch = welcome.run.epoch;
	if (!connected) {
		joining_begin(client);
		return;
	}
	attempt_end(&client->primary);
	attempt_end(&client->standby);
	client->relay = relay;
	client->old_relay = old_relay;
	client->fencing_joins = failed_over ? FENCING_JOINS : 0;
	client->fence_at_us = client->now_us + HEARTBEAT_US;
}

void joining_receive(tickrelay_client *client, struct bytes datagram)
{
	if (datagram.data[0] == DATAGRAM_VERSIONS) {
		attempt_take_versions(&client->primary, datagram);
		attempt_take_versions(&client->standby, datagram);
		return;
	}
	struct reader fields;
	struct attempt *attempt = &client->primary;
	if (!attempt_open(attempt, datagram, &fields, client->now_us) &&
	    !attempt_open(attempt = &client->standby, datagram, &fields, client->now_us))
		return;
	if (datagram.data[0] != DATAGRAM_REFUSAL && datagram.data[0] != DATAGRAM_CHALLENGE)
		attempt->refused_us = 0;
	if (datagram.data[0] == DATAGRAM_WELCOME)
		take_welcome(client, attempt, &fields);
	else if (datagram.data[0] == DATAGRAM_REFUSAL)
		take_refusal(client, attempt, read_u8(&fields));
	else if (datagram.data[0] == DATAGRAM_REDIRECT)
		take_redirect(client, &fields);
	else if (datagram.data[0] == DATAGRAM_SUMMONS)
		take_summons(client, attempt, &fields);
}
