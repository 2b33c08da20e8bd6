/* What a connected client sends, and when. */
#include "client/c/core/client.h"

enum { PASS_DATAGRAMS_MAX = 8, EMPTY_PART_BYTES = 2 };

static bool may_leave(const tickrelay_client *client)
{
	if (client->leave == LEAVE_NONE || client->leave_queued ||
	    client->reports.size >= SEND_QUEUE_BYTES / 2)
		return false;
	return client->leave == LEAVE_OVERDUE ||
	       (!client->inputs.count && !client->uploads[UPLOAD_LOG].active &&
		channels_is_flushed(client) && !replica_has_edits(client));
}

static bool is_urgent(const tickrelay_client *client)
{
	return client->flush || may_leave(client);
}

static uint64_t answer_time_us(const tickrelay_client *client)
{
	return min(client->connection.answer_at_us,
		   min(channels_deadline(client), replica_deadline(client)));
}

uint64_t uplink_deadline(const tickrelay_client *client)
{
	const struct relay_connection *connection = &client->connection;
	if (is_urgent(client) || connection->pass_datagrams_left)
		return client->now_us;
	uint64_t deadline = min(client->clock.send_at_us,
				min(answer_time_us(client), connection->repeat_at_us));
	for (unsigned i = 0; i < UPLOAD_COUNT; i++)
		deadline = min(deadline, upload_deadline(&client->uploads[i], &connection->link));
	return deadline;
}

static void write_receipt(const tickrelay_client *client, struct writer *parts)
{
	const struct relay_connection *connection = &client->connection;
	const struct download *download = &connection->download;
	struct receipt receipt = {.stream = STREAM_LOG, .next = connection->next_record};
	if (download->data || connection->snapshot_unconfirmed) {
		receipt = (struct receipt){.stream = STREAM_SNAPSHOT, .frame = download->frame};
		receipt_describe(&receipt, download->arrived, piece_count(download->size));
	} else {
		reorder_buffer_describe(client->reorder_buffer, &receipt);
		if (!receipt.gap_count)
			return;
	}
	receipt_write(parts, &receipt);
}

static void write_roster_wanted(tickrelay_client *client, struct writer *parts)
{
	struct roster_copy *roster = client->roster;
	if (!roster || client->now_us < roster->ask_at_us || client_is_in_state_room(client) ||
	    (!client->game_is_loading && client->clock.frame))
		return;
	roster->ask_at_us = client->now_us + HEARTBEAT_US / 2;
	write_part(parts, PART_ROSTER_WANTED,
		   &(uint8_t){(uint8_t)roster_copy_first_lacking(roster)}, 1);
}

static void write_lead(const tickrelay_client *client, struct writer *parts)
{
	uint16_t stamps = (uint16_t)min(client->frame_clock.need_us / STAMP_US, UINT16_MAX);
	if (stamps && client_has_previews(client))
		write_part(parts, PART_LEAD, &stamps, sizeof stamps);
}

static void write_answers(tickrelay_client *client, struct writer *parts)
{
	struct relay_connection *connection = &client->connection;
	if (connection->probed)
		write_part(parts, PART_PATH, &connection->path_token,
			   sizeof connection->path_token);
	if (connection->key_missing)
		write_part(parts, PART_KEY_WANTED, &connection->next_record,
			   sizeof connection->next_record);
	if (connection->checkpoint_unconfirmed) {
		write_part_head(parts, PART_CHECKPOINT_HELD, sizeof(uint32_t) + sizeof(uint16_t));
		write_u32(parts, client->recovery_log.incoming_serial);
		write_u16(parts, (uint16_t)client->recovery_log.pieces_held);
	}
	write_receipt(client, parts);
	write_roster_wanted(client, parts);
	write_lead(client, parts);
	direct_write_request(client, parts);
	replica_write_held(client, parts);
	connection->probed = connection->checkpoint_unconfirmed = false;
	connection->answer_at_us = NEVER;
	connection->answered_us = client->now_us;
}

/* Inputs go first, where the relay looks for them, but must leave space for the answers. */
static void write_pass(tickrelay_client *client, struct writer *parts)
{
	struct relay_connection *connection = &client->connection;
	uint8_t buffer[PARTS_BYTES_MAX];
	struct writer answers = writer_of(buffer, sizeof buffer);
	if (connection->pass_datagrams_left == PASS_DATAGRAMS_MAX)
		write_answers(client, &answers);

	parts->end -= writer_size(&answers);
	send_queue_write(&client->inputs, parts, PART_INPUTS, client->inputs.count);
	send_queue_write(&client->reports, parts, PART_REPORTS, REPORTS_IN_FLIGHT_MAX);
	parts->end += writer_size(&answers);
	write_bytes(parts, buffer, writer_size(&answers));

	bool is_over =
		client->inputs.position == client->inputs.count &&
		client->reports.position >= min(client->reports.count, REPORTS_IN_FLIGHT_MAX);
	connection->pass_datagrams_left = is_over ? 0 : connection->pass_datagrams_left - 1;
}

/* A pass sends what is unacknowledged, in as many datagrams as that takes: nearly always one. */
static void begin_pass_if_due(tickrelay_client *client)
{
	struct relay_connection *connection = &client->connection;
	uint64_t now_us = client->now_us;
	bool on_tick = now_us >= client->clock.send_at_us, urgent = is_urgent(client);
	bool repeating = now_us >= connection->repeat_at_us;
	if (repeating)
		connection->repeat_at_us = NEVER;
	if (!on_tick && !urgent && !(repeating && client->inputs.sent))
		return;

	if (on_tick || urgent)
		replica_queue_edits(client);
	if (may_leave(client))
		client->leave_queued = send_queue_push(&client->reports, REPORT_LEAVE,
						       (struct bytes){0}, (struct bytes){0});
	if (on_tick)
		tick_clock_step(&client->clock, &connection->link, now_us);
	/* A session's input comes each tick, and takes the place of the tick's own datagram. */
	if (urgent && client->has_session && client->inputs.sent < client->inputs.count)
		client->clock.send_at_us =
			now_us + min(3 * client->clock.period_us / 2, HEARTBEAT_US);
	if ((on_tick || urgent) && client->inputs.count && link_is_lossy(&connection->link))
		connection->repeat_at_us = now_us + client->clock.period_us / EARLY_REPEAT_DIVISOR;
	else if (!client->clock.sealing && client->inputs.count)
		connection->repeat_at_us =
			now_us + link_timeout_us(&connection->link) + client->clock.period_us;
	client->flush = false;
	send_queue_begin_pass(&client->inputs, &connection->link, false, now_us);
	send_queue_begin_pass(&client->reports, &connection->link,
			      send_queue_has_only(&client->reports, REPORT_HASH), now_us);
	connection->pass_datagrams_left = PASS_DATAGRAMS_MAX;
}

static bool write_upload(tickrelay_client *client, struct writer *parts)
{
	for (unsigned i = 0; i < UPLOAD_COUNT; i++)
		if (upload_write(&client->uploads[i], &client->connection.link, parts,
				 client->now_us))
			return true;
	return false;
}

static bool write_parts(tickrelay_client *client, struct writer *parts)
{
	struct relay_connection *connection = &client->connection;
	if (!connection->pass_datagrams_left)
		begin_pass_if_due(client);
	bool with_tick = connection->pass_datagrams_left > 0;
	if (with_tick)
		write_pass(client, parts);
	else if (client->now_us >= answer_time_us(client))
		write_answers(client, parts);
	else
		return write_upload(client, parts);
	channels_write(client, parts, with_tick);
	return true;
}

size_t uplink_transmit(tickrelay_client *client, uint8_t *datagram)
{
	assert(client->phase == PHASE_CONNECTED);
	assert(!client->leave_queued || client->leave != LEAVE_NONE);
	struct relay_connection *connection = &client->connection;
	struct writer parts = parts_writer(datagram);
	size_t reserved = progress_game_is_behind(client) ? EMPTY_PART_BYTES : 0;
	parts.end -= reserved;
	if (!write_parts(client, &parts))
		return 0;
	parts.end += reserved;
	if (reserved)
		write_part_head(&parts, PART_BEHIND, 0);
	struct uplink_head head = {
		.type_and_connection = DATAGRAM_UPLINK | connection->welcome.connection << 8,
		.link = link_send(&connection->link, stamp_of(client->now_us)),
		.next_record = connection->next_record,
	};
	memcpy(datagram, &head, sizeof head);
	return parts_seal(datagram, writer_size(&parts), connection->keys.up_tag,
			  client_is_encrypted(client) ? connection->keys.up_cipher : NULL);
}
