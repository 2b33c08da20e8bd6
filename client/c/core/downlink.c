/* What a connected client receives. */
#include <stdlib.h>

#include "client/c/core/client.h"
#include "protocol/record.h"

enum { STALL_US = 100 * US_PER_MS };

/* A room that seals no frame at a tick still sends heartbeats. The game's own pauses do not count.
 */
static void note_stall(tickrelay_client *client)
{
	const struct tick_clock *clock = &client->clock;
	uint64_t due_us = client->connection.heard_us + clock->period_us +
			  (clock->sealing && !clock->skips_frames ? 0 : HEARTBEAT_US);
	if (client->polled_us < due_us || client->now_us < due_us + STALL_US)
		return;
	client->stalls++;
	client->stalled_us += client->now_us - due_us;
}

/* The steps that FRAMES and NOTICE share. False for a replay. */
static bool take_head(tickrelay_client *client, const struct downlink_head *head, bool *newest)
{
	struct relay_connection *connection = &client->connection;
	uint32_t highest_before = connection->link.highest;
	enum arrival_order arrival =
		link_receive(&connection->link, &head->link, stamp_of(client->now_us));
	if (arrival == ARRIVAL_REPLAYED)
		return false;
	connection->loss_down =
		loss_update(connection->loss_down,
			    (int)min(connection->link.highest - highest_before, UINT16_MAX), 1);
	*newest = arrival == ARRIVAL_NEWEST;
	if (*newest) {
		note_stall(client);
		connection->heard_us = client->now_us;
		client->pending.joined |= take_flag(&client->stalled);
		if (client->standby.active)
			attempt_end(&client->standby);
		send_queue_acknowledge(&client->inputs,
				       (uint16_t)(head->next_input - client->inputs.first_sequence),
				       client->now_us);
		send_queue_acknowledge(
			&client->reports,
			(uint8_t)(head->next_report - client->reports.first_sequence),
			client->now_us);
		tick_clock_observe(&client->clock, &connection->link, head, client->now_us);
		frame_clock_observe(&client->frame_clock, &connection->link, head, client->now_us);
	}
	return true;
}

static void receive_frames(tickrelay_client *client, struct bytes datagram)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	struct frames_head head;
	read_into(&reader, &head, sizeof head);
	struct bytes data = {reader.at, reader_left(&reader)};
	struct record_batch batch = {{head.first_record, head.first_record}, .proof = head.proof};

	struct frames_claim claim = {head.downlink, head.first_record, head.proof, {0}};
	memcpy(claim.digest, head.anchor, DIGEST_BYTES);
	for (struct record record; record_read(&reader, &record);) {
		record_chain(claim.digest, claim.digest, record.whole);
		batch.records.end++;
		if (record.ends_frame)
			batch.proven_end = batch.records.end;
	}
	if (reader.failed || batch.records.end <= batch.records.first ||
	    tag_compute(client->connection.keys.down_tag, &claim, sizeof claim) != head.tag)
		return;
	memcpy(batch.digest, claim.digest, DIGEST_BYTES);

	/* A replay's records count too: the copy that came first may have been a shortened one. */
	bool newest, replayed = !take_head(client, &head.downlink, &newest);
	client->connection.snapshot_unconfirmed = false;
	if (!client->connection.download.data)
		assembly_take(client, &batch, data, replayed);
}

static void take_key(tickrelay_client *client, struct reader *body)
{
	struct record_key key = {.label = read_u32(body)};
	read_into(body, key.key, KEY_BYTES);
	if (!body->failed)
		assembly_take_key(client, &key);
}

static void take_waiting(tickrelay_client *client, struct reader *body)
{
	struct pending_events *pending = &client->pending;
	uint32_t frame = read_u32(body);
	struct bytes seats = read_rest(body);
	if (body->failed || seats.size > ACTORS_MAX ||
	    (frame == pending->waiting_frame && seats.size == pending->waiting_count &&
	     memcmp(seats.data, pending->waiting_for, seats.size) == 0))
		return;
	pending->waiting = true;
	pending->waiting_frame = frame;
	pending->waiting_count = seats.size;
	memcpy(pending->waiting_for, seats.data, seats.size);
}

static void take_close(tickrelay_client *client, enum reason reason)
{
	/* Joining again finds a snapshot, or is refused for this same reason. */
	if (reason == REASON_HISTORY_GONE) {
		client_note_stall(client);
		joining_begin(client);
	} else {
		client_close(client, reason);
	}
}

static void take_move(tickrelay_client *client, struct reader *body)
{
	uint32_t epoch = read_u32(body);
	struct node_addresses node = node_addresses_read(body);
	if (!body->failed)
		joining_follow(client, epoch, &node);
}

static void take_piece(tickrelay_client *client, struct reader *body)
{
	struct piece piece;
	if (!piece_read(&piece, body))
		return;
	if (piece.stream != STREAM_CHECKPOINT) {
		download_take_piece(client, &piece);
		return;
	}
	const struct checkpoint_head *head = recovery_log_take_piece(&client->recovery_log, &piece);
	if (head)
		joining_set_standby(client, &head->standby);
	client->connection.checkpoint_unconfirmed = true;
}

static void take_receipt(tickrelay_client *client, struct reader *body)
{
	struct receipt receipt;
	if (!receipt_read(&receipt, body))
		return;
	for (unsigned i = 0; i < UPLOAD_COUNT; i++)
		upload_note_receipt(&client->uploads[i], &client->connection.link, &receipt);
}

static void give_history(tickrelay_client *client, uint32_t end)
{
	struct upload *upload = &client->uploads[UPLOAD_HISTORY];
	if (upload->active && upload->frame == end)
		return;
	struct bytes block =
		history_block(&client->recovery_log.history, 0, end, HISTORY_BLOCK_BYTES_MAX, 0);
	if (block.data && upload_hold(upload, end, block))
		upload_start(upload, &client->connection.link);
	free((void *)block.data);
}

static void take_preview(tickrelay_client *client, struct reader *body)
{
	uint8_t seat = read_u8(body);
	uint32_t need_us = read_u16(body) * STAMP_US;
	if (body->failed)
		return;
	frame_clock_note_need(&client->frame_clock, seat, need_us, client->now_us);
	preview_queue_add(&client->previews, body, false);
}

/* A large roster comes a datagram at a time, each of which is asked for. */
static void take_roster(tickrelay_client *client, struct reader *body)
{
	if (!roster_copy_take_entries(client->roster, body) ||
	    roster_copy_first_lacking(client->roster) == ROSTER_NONE)
		return;
	client->roster->ask_at_us = 0;
	client_answer_soon(client);
}

static void take_part(tickrelay_client *client, const struct downlink_head *head, struct part *part,
		      bool newest)
{
	if (part->kind == PART_KEY)
		take_key(client, &part->body);
	else if (part->kind == PART_CLOSE)
		take_close(client, read_u8(&part->body));
	else if (part->kind == PART_MOVE)
		take_move(client, &part->body);
	else if (part->kind == PART_PIECE)
		take_piece(client, &part->body);
	else if (part->kind == PART_WAITING && newest)
		take_waiting(client, &part->body);
	else if (part->kind == PART_RECEIPT && newest)
		take_receipt(client, &part->body);
	else if (part->kind == PART_HISTORY_WANTED && newest)
		give_history(client, read_u32(&part->body));
	else if (part->kind == PART_PREVIEW)
		take_preview(client, &part->body);
	else if (part->kind == PART_PRESENCE && client->roster && newest)
		roster_copy_take_presence(client->roster, &part->body);
	else if (part->kind == PART_ROSTER && client->roster)
		take_roster(client, &part->body);
	else if (part->kind == PART_PEERS && newest)
		direct_take_peers(client, &part->body);
	else if (part->kind == PART_SCHEMA)
		replica_take_schema(client, &part->body);
	else if (part->kind == PART_STATE)
		replica_take_state(client, &part->body, head->next_input);
	else if (part->kind == PART_MAIL)
		channels_take_part(client, part, newest);
}

static void receive_notice(tickrelay_client *client, struct bytes datagram)
{
	const struct connection_keys *keys = &client->connection.keys;
	struct downlink_head head;
	bool newest;
	if (datagram.size < sizeof head + TAG_BYTES || !tag_matches(keys->down_tag, datagram))
		return;
	memcpy(&head, datagram.data, sizeof head);
	if (!take_head(client, &head, &newest))
		return;

	uint8_t plain[PARTS_BYTES_MAX];
	size_t size = datagram.size - sizeof head - TAG_BYTES;
	memcpy(plain, datagram.data + sizeof head, size);
	if (client_is_encrypted(client))
		cipher_apply(plain, size, keys->down_cipher, head.link.packet);
	struct reader parts = reader_of(plain, size);
	for (struct part part; client->phase == PHASE_CONNECTED && read_part(&parts, &part);)
		take_part(client, &head, &part, newest);
}

static void receive_probe(tickrelay_client *client, struct bytes datagram)
{
	struct relay_connection *connection = &client->connection;
	if (datagram.size != PROBE_BYTES || !tag_matches(connection->keys.down_tag, datagram))
		return;
	uint64_t token;
	memcpy(&token, datagram.data + 1, sizeof token);
	/* The tick's datagram answers a repeated probe, so a replayed one causes no traffic. */
	if (token != connection->path_token)
		connection->answer_at_us = 0;
	connection->path_token = token;
	connection->probed = true;
}

void tickrelay_receive(tickrelay_client *client, const void *data, size_t size, uint64_t now_us)
{
	struct bytes datagram = {data, size};
	client->now_us = now_us;
	client->datagrams_received++;
	client->bytes_received += size;
	if (!size || size > DATAGRAM_BYTES_MAX || client->phase == PHASE_CLOSED)
		return;
	uint8_t type = datagram.data[0];
	if (type == DATAGRAM_DIRECT)
		direct_receive(client, datagram);
	else if (type != DATAGRAM_FRAMES && type != DATAGRAM_NOTICE && type != DATAGRAM_PROBE)
		joining_receive(client, datagram);
	else if (client->phase != PHASE_CONNECTED)
		return;
	else if (type == DATAGRAM_FRAMES)
		receive_frames(client, datagram);
	else if (type == DATAGRAM_NOTICE)
		receive_notice(client, datagram);
	else
		receive_probe(client, datagram);
	progress_update(client);
}
