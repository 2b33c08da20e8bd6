/* A client's life, and its timers. */
#include "client/c/core/client.h"
#include "client/c/core/log.h"
#include "client/c/core/ticket.h"

#include <assert.h>
#include <sodium.h>
#include <stdlib.h>

enum {
	JOIN_TIMEOUT_MS = 10000,
	/* For what is queued to arrive, and then for the answer to a LEAVE that is sent anyway. */
	FLUSH_WAIT_US = 5 * US_PER_S,
	LEAVE_WAIT_US = 2 * US_PER_S,
	/* Silence, beyond two of the relay's expected datagrams, that counts as a stall. */
	STALL_AFTER_US = 300 * US_PER_MS,
};

static void take_ticket(tickrelay_client *client)
{
	const struct ticket *ticket = &client->ticket;
	struct handshake *handshake = &client->primary.handshake;
	memcpy(handshake->seat_key, ticket->seat_key, KEY_BYTES);
	handshake->join.pass = ticket->pass;
	randombytes_buf(&handshake->join.session, sizeof handshake->join.session);
	client->standby.handshake = *handshake;
	backoff_seed(&client->primary.backoff, &ticket->pass);
	backoff_seed(&client->standby.backoff, &ticket->pass);

	struct node_addresses standby = {.count = ticket->standby_count};
	memcpy(standby.addresses, ticket->standbys, sizeof standby.addresses);
	client->primary.node.count = ticket->node_count;
	memcpy(client->primary.node.addresses, ticket->nodes, sizeof ticket->nodes);
	joining_set_standby(client, &standby);
}

tickrelay_status tickrelay_new(tickrelay_client **created, const char *ticket,
			       const tickrelay_options *options)
{
	*created = NULL;
	if (options && options->size <= sizeof options->size)
		return TICKRELAY_INVALID;
	if (sodium_init() < 0)
		return TICKRELAY_SYSTEM_ERROR;
	tickrelay_client *client = calloc(1, sizeof *client);
	if (!client)
		return TICKRELAY_NO_MEMORY;
	client->reorder_buffer = calloc(1, sizeof *client->reorder_buffer);
	client->frames = calloc(1, sizeof *client->frames);
	enum ticket_status status =
		ticket ? ticket_decode(&client->ticket, ticket) : TICKET_MALFORMED;
	if (status != TICKET_OK || !client->reorder_buffer || !client->frames) {
		tickrelay_free(client);
		return status == TICKET_OK        ? TICKRELAY_NO_MEMORY
		       : status == TICKET_TOO_NEW ? TICKRELAY_TOO_NEW
						  : TICKRELAY_BAD_TICKET;
	}
	if (options)
		memcpy(&client->options, options, min(options->size, sizeof *options));
	if (!client->options.join_timeout_ms)
		client->options.join_timeout_ms = JOIN_TIMEOUT_MS;

	client->game_is_loading = client->options.manual_ready;
	if (client->game_is_loading && !(client->roster = calloc(1, sizeof *client->roster))) {
		tickrelay_free(client);
		return TICKRELAY_NO_MEMORY;
	}

	client->has_position = client->options.resume;
	client->next_frame = client->frames_given =
		client->has_position ? client->options.from_frame : 0;
	client->fingerprint = client->options.from_fingerprint;
	client->uploads[UPLOAD_SNAPSHOT].stream = STREAM_SNAPSHOT;
	client->uploads[UPLOAD_LOG].stream = STREAM_DESYNC_LOG;
	client->uploads[UPLOAD_HISTORY].stream = STREAM_HISTORY;
	client->leave_by_us = NEVER;
	take_ticket(client);
	joining_begin(client);
	*created = client;
	return TICKRELAY_OK;
}

void tickrelay_free(tickrelay_client *client)
{
	if (!client)
		return;
	for (unsigned i = 0; i < UPLOAD_COUNT; i++)
		upload_drop(&client->uploads[i]);
	attempt_end(&client->primary);
	attempt_end(&client->standby);
	recovery_log_free(&client->recovery_log);
	channels_free(client);
	direct_free(client);
	replica_free(client);
	download_drop(&client->connection.download);
	download_drop(&client->pending.snapshot);
	free(client->pending.snapshot_shown);
	free(client->reorder_buffer);
	free(client->frames);
	free(client->roster);
	sodium_memzero(client, sizeof *client);
	free(client);
}

void client_close(tickrelay_client *client, enum reason reason)
{
	assert(client->phase != PHASE_CLOSED);
	client->phase = PHASE_CLOSED;
	client->reason = reason;
	client->pending.closed = true;
	client_log(client, "closed: %s", reason_name(reason));
}

void client_note_stall(tickrelay_client *client)
{
	if (client->stalled || client->reason)
		return;
	client->stalled = client->pending.reconnecting = true;
	client_log(client, "the relay is silent; reconnecting");
}

uint64_t client_stall_time(const tickrelay_client *client)
{
	bool gets_frames =
		client->clock.sealing && client->connection.welcome.role != ROLE_SPECTATOR;
	uint64_t gap_us = client->clock.period_us + (gets_frames ? 0 : HEARTBEAT_US);
	return client->connection.heard_us + STALL_AFTER_US + 2 * gap_us;
}

void client_forget_position(tickrelay_client *client)
{
	frame_queue_clear(client->frames);
	download_drop(&client->pending.snapshot);
	client->has_position = client->game_is_live = false;
	client->reason = REASON_NONE;
}

void tickrelay_reload(tickrelay_client *client)
{
	if (client->phase == PHASE_CLOSED)
		return;
	client_log(client, "reloading from the newest snapshot");
	client_forget_position(client);
	attempt_end(&client->standby);
	joining_begin(client);
}

void tickrelay_ready(tickrelay_client *client)
{
	if (!take_flag(&client->game_is_loading))
		return;
	progress_update(client);
	client_answer_soon(client);
}

void tickrelay_leave(tickrelay_client *client)
{
	if (client->leave == LEAVE_NONE)
		client->leave = LEAVE_FLUSHING;
	client->flush = true;
}

/* Our own silence counts too: what waited in a suspended app's socket is no sign of life. */
static uint64_t silence_limit_us(const tickrelay_client *client)
{
	/* After the last frame, silence most likely means that the room's CLOSE was lost. */
	if (client->reason)
		return client_stall_time(client);
	return min(client->connection.heard_us, client->polled_us) + RECONNECT_AFTER_US +
	       3 * (uint64_t)client->clock.period_us;
}

static void run_timers(tickrelay_client *client)
{
	if (client->leave == LEAVE_FLUSHING && client->leave_by_us == NEVER)
		client->leave_by_us = client->now_us + FLUSH_WAIT_US;
	if (client->now_us >= client->leave_by_us && client->phase == PHASE_CONNECTED &&
	    client->leave == LEAVE_FLUSHING) {
		client->leave = LEAVE_OVERDUE;
		client->leave_by_us = client->now_us + LEAVE_WAIT_US;
	}
	if (client->now_us >= client->leave_by_us) {
		client_close(client, client->reason ? client->reason : REASON_QUIT);
	} else if (client->phase == PHASE_CONNECTED &&
		   (client->now_us >= silence_limit_us(client) ||
		    client->connection.link.sent > LINK_PACKETS_MAX ||
		    client->connection.link.highest > LINK_PACKETS_MAX)) {
		client_note_stall(client);
		joining_begin(client);
	} else if (client->phase == PHASE_CONNECTED &&
		   client->now_us >= client_stall_time(client)) {
		client_note_stall(client);
	}
}

size_t tickrelay_transmit(tickrelay_client *client, uint8_t datagram[TICKRELAY_DATAGRAM_MAX],
			  tickrelay_address *to, uint64_t now_us)
{
	client->now_us = now_us;
	if (client->phase != PHASE_CLOSED)
		run_timers(client);
	struct address relay = client->relay;
	size_t size = direct_transmit(client, datagram, &relay);
	if (!size && client->phase == PHASE_CONNECTED)
		size = uplink_transmit(client, datagram);
	if (!size && client->phase != PHASE_CLOSED)
		size = joining_transmit(client, datagram, &relay);
	client->polled_us = now_us;
	memcpy(to->ip, relay.ip, sizeof to->ip);
	to->port = relay.port;
	client->datagrams_sent += size > 0;
	client->bytes_sent += size;
	return size;
}

uint64_t tickrelay_deadline(const tickrelay_client *client)
{
	struct queued_frame frame;
	uint64_t deadline = NEVER;
	if (frame_queue_peek(client->frames, &frame) && frame.release_us > client->now_us)
		deadline = frame.release_us;
	if (client->phase == PHASE_CLOSED)
		return deadline;
	if (replica_tick_deadline(client) > client->now_us)
		deadline = min(deadline, replica_tick_deadline(client));
	deadline = min(deadline, min(client->leave_by_us, joining_deadline(client)));
	if (client->phase == PHASE_JOINING)
		return deadline;
	if (!client->stalled)
		deadline = min(deadline, client_stall_time(client));
	deadline = min(deadline, direct_deadline(client));
	return min(deadline, min(uplink_deadline(client), silence_limit_us(client)));
}

const struct ticket *client_ticket(const tickrelay_client *client)
{
	return &client->ticket;
}
