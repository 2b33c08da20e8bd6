/* The client's side of the join exchange, for the first connection and each later one. */
#include <sodium.h>

#include "client/client.h"

/* A rejoin that drags on asks less often, since thousands of clients may be asking one relay. */
enum { QUICK_ATTEMPTS = 20, SLOW_RETRY_US = 500 * US_PER_MS, ATTEMPTS_PER_ADDRESS = 3 };

void joining_begin(tickrelay_client *client)
{
	struct join *join = &client->handshake.join;
	join->flags = (client->has_position ? JOIN_FROM_FRAME : 0) |
		      (client->ever_joined ? JOIN_SAME_SESSION : 0);
	join->from_frame = client->next_frame;
	randombytes_buf(join->nonce, NONCE_BYTES);
	memset(join->cookie, 0, COOKIE_BYTES);

	download_drop(&client->connection.download);
	backlog_init(client->backlog);
	client->frames->partial = 0;
	client->phase = PHASE_JOINING;
	client->join_at_us = client->give_up_at_us = 0;
	client->attempts = 0;
}

size_t joining_transmit(tickrelay_client *client, uint8_t *datagram)
{
	if (client->now_us < client->join_at_us)
		return 0;
	/* Counted from the first attempt, so an app that wakes from suspension still gets to ask.
	 */
	if (!client->give_up_at_us)
		client->give_up_at_us =
			client->now_us + US_PER_MS * most(client->options.join_timeout_ms,
							  client->connection.welcome.patience_ms);
	if (client->now_us >= client->give_up_at_us) {
		client_close(client, REASON_UNREACHABLE);
		return 0;
	}
	if (++client->attempts % ATTEMPTS_PER_ADDRESS == 0)
		client->address_index = (client->address_index + 1) % client->ticket.node_count;
	client->join_at_us = client->now_us +
			     (client->attempts < QUICK_ATTEMPTS ? JOIN_RETRY_US : SLOW_RETRY_US);
	return join_write(datagram, &client->handshake);
}

static void resume_sending(tickrelay_client *client, const struct welcome *welcome)
{
	struct send_queue *inputs = &client->inputs;
	if (client->ever_joined)
		send_queue_acknowledge(inputs,
				       (uint16_t)(welcome->next_input - inputs->first_sequence),
				       client->now_us);
	inputs->first_sequence = welcome->next_input;
	inputs->sent = inputs->position = 0;
	if (welcome->role == ROLE_SPECTATOR)
		inputs->count = inputs->size = 0;
	client->reports.first_sequence = 0;
	client->reports.sent = client->reports.position = 0;

	if (client->snapshot_upload.active)
		upload_start(&client->snapshot_upload, &client->connection.link);
	if (client->log_upload.active)
		upload_start(&client->log_upload, &client->connection.link);
}

static void take_welcome(tickrelay_client *client, const struct welcome *welcome)
{
	struct connection *connection = &client->connection;
	*connection = (struct connection){
		.welcome = *welcome,
		.link = link_start(
			(uint32_t)least(client->now_us - client->challenged_us, US_PER_S)),
		.heard_us = client->now_us,
		.next_record = welcome->first_record,
		.answer_at_us = NEVER,
		.repeat_at_us = NEVER,
	};
	connection_keys_derive(&connection->keys, client->handshake.seat_key,
			       client->handshake.join.nonce, welcome->nonce);
	if (welcome->snapshot_size) {
		if (!download_begin(&connection->download, welcome->first_frame - 1,
				    welcome->snapshot_size)) {
			joining_begin(client);
			return;
		}
	} else if (!client->has_position) {
		client->has_position = true;
		client->next_frame = client->frames_given = welcome->first_frame;
	}
	tick_clock_start(&client->clock, welcome->tick_hz, welcome->next_frame, client->now_us);
	resume_sending(client, welcome);
	client->reconnects += client->ever_joined;
	client->ever_joined = client->notices.joined = true;
	client->phase = PHASE_CONNECTED;
}

static void take_challenge(tickrelay_client *client, struct reader *fields)
{
	uint8_t *cookie = client->handshake.join.cookie;
	struct bytes offered = read_bytes(fields, COOKIE_BYTES);
	if (fields->failed || memcmp(cookie, offered.data, COOKIE_BYTES) == 0)
		return;
	if (sodium_is_zero(cookie, COOKIE_BYTES)) {
		client->challenged_us = client->now_us;
		client->join_at_us = 0;
		client->attempts = 0;
	}
	memcpy(cookie, offered.data, COOKIE_BYTES);
}

void joining_receive(tickrelay_client *client, struct bytes datagram)
{
	struct reader fields;
	struct welcome welcome;
	uint8_t type = datagram.data[0];
	if (type < DATAGRAM_CHALLENGE || type > DATAGRAM_REFUSAL ||
	    !handshake_open(&client->handshake, datagram, &fields))
		return;
	if (type == DATAGRAM_CHALLENGE)
		take_challenge(client, &fields);
	else if (type == DATAGRAM_REFUSAL)
		client_close(client, read_u8(&fields));
	else if (welcome_read(&welcome, &fields))
		take_welcome(client, &welcome);
}
