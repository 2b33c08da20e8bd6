#include "tests/bench/load_client.h"

#include <sodium.h>

#include "protocol/record.h"
#include "protocol/transfer.h"
#include "tests/bench/world.h"

enum {
	WINDOW_RECORDS = 64,
	HASHES_IN_FLIGHT_MAX = 3,
	HASHES_AT_ONCE_MAX = 16,
	INPUTS_BYTES_MAX = 768
};
enum { WINDOW_STATES = 32, EDITS_AT_ONCE_MAX = 16 };

void load_client_init(struct load_client_secrets *secrets, const struct ticket *ticket)
{
	struct handshake *handshake = &secrets->handshake;
	*handshake = (struct handshake){.join = {.pass = ticket->pass, .session = 1}};
	memcpy(handshake->seat_key, ticket->seat_key, KEY_BYTES);
	randombytes_buf(handshake->join.nonce, NONCE_BYTES);
}

void load_client_continue_join(struct load_client *client, struct load_client_secrets *secrets,
			       struct bytes datagram)
{
	struct handshake *handshake = &secrets->handshake;
	struct reader fields;
	struct welcome welcome;
	if (!handshake_open(handshake, datagram, &fields))
		return;
	if (datagram.data[0] == DATAGRAM_CHALLENGE)
		read_into(&fields, handshake->join.cookie, COOKIE_BYTES);
	if (datagram.data[0] != DATAGRAM_WELCOME || !welcome_read(&welcome, &fields))
		return;

	struct connection_keys keys;
	connection_keys_derive(&keys, handshake->seat_key, handshake->join.nonce, welcome.nonce);
	*client = (struct load_client){
		.link = link_start(0),
		.type_and_connection = DATAGRAM_UPLINK | welcome.connection << 8,
		.next_input = welcome.next_input,
		.inputs_acked = welcome.next_input,
	};
	memcpy(client->up_tag, keys.up_tag, TAG_KEY_BYTES);
	memcpy(secrets->up_cipher, keys.up_cipher, KEY_BYTES);
	memcpy(secrets->down_cipher, keys.down_cipher, KEY_BYTES);
}

/* Each input is filled with its sequence number, which is what real clients check. */
static void write_inputs(struct writer *parts, const struct load_client *client, size_t input_bytes)
{
	size_t count = min((uint16_t)(client->next_input - client->inputs_acked),
			   INPUTS_BYTES_MAX / part_bytes(input_bytes));
	if (!count)
		return;
	write_part_head(parts, PART_INPUTS, sizeof(uint16_t) + count * part_bytes(input_bytes));
	write_u16(parts, client->inputs_acked);
	for (size_t i = 0; i < count; i++) {
		write_part_head(parts, INPUT_NEXT, input_bytes);
		memset(parts->at, (int)(client->inputs_acked + i), input_bytes);
		parts->at += input_bytes;
	}
}

/* An edit's sequence number is its step. */
static void write_edits(struct writer *parts, const struct load_client *client,
			const struct workload *workload, unsigned seat)
{
	size_t count =
		min((uint16_t)(client->next_input - client->inputs_acked), EDITS_AT_ONCE_MAX);
	if (!count)
		return;
	uint8_t buffer[INPUTS_BYTES_MAX];
	struct writer items = writer_of(buffer, sizeof buffer);
	write_u16(&items, client->inputs_acked);
	for (size_t i = 0; i < count; i++)
		world_write_edit(&items, workload, seat, (uint16_t)(client->inputs_acked + i));
	write_part(parts, PART_INPUTS, buffer, writer_size(&items));
}

static void write_states_held(struct writer *parts, const struct load_client *client)
{
	write_part_head(parts, PART_STATE_HELD, sizeof(uint16_t) + sizeof(uint64_t));
	write_u16(parts, client->newest_state);
	write_u64(parts, client->states_taken);
}

static void write_checkpoint_held(struct writer *parts, const struct load_client *client)
{
	write_part_head(parts, PART_CHECKPOINT_HELD, sizeof(uint32_t) + sizeof(uint16_t));
	write_u32(parts, client->checkpoint_serial);
	write_u16(parts, client->checkpoint_pieces);
}

static void write_hashes(struct writer *parts, struct load_client *client)
{
	enum { HASH_BYTES = sizeof(uint32_t) + sizeof(uint64_t) };
	bool repeats = link_is_lossy(&client->link) ||
		       client->hashes_sent - client->hashes_acked > HASHES_IN_FLIGHT_MAX;
	uint32_t first = repeats ? client->hashes_acked : client->hashes_sent;
	uint32_t count = (uint32_t)min(client->frames - first, HASHES_AT_ONCE_MAX);
	client->hashes_sent = (uint32_t)max(client->hashes_sent, first + count);
	if (!count)
		return;
	write_part_head(parts, PART_REPORTS, sizeof(uint16_t) + count * part_bytes(HASH_BYTES));
	write_u16(parts, (uint16_t)first);
	for (uint32_t frame = first; count--; frame++) {
		write_part_head(parts, REPORT_HASH, HASH_BYTES);
		write_u32(parts, frame);
		write_u64(parts, state_hash_at(frame));
	}
}

static void write_receipt(struct writer *parts, const struct load_client *client)
{
	struct receipt receipt = {.stream = STREAM_LOG};
	receipt_describe(&receipt, &client->arrived, WINDOW_RECORDS);
	receipt.next = client->next_record;
	for (unsigned i = 0; i < receipt.gap_count; i++) {
		receipt.gaps[i].first += receipt.next;
		receipt.gaps[i].end += receipt.next;
	}
	receipt_write(parts, &receipt);
}

static bool take_send_reason(struct load_client *client, enum send_reason send_reason)
{
	if (send_reason == ON_GAP)
		return client->answer_due;
	bool repeat_was_due = client->repeat_due;
	client->repeat_due = send_reason == ON_TICK && link_is_lossy(&client->link);
	if (send_reason == ON_REPEAT)
		return repeat_was_due && client->inputs_acked != client->next_input;
	/* A game has no input before its first frame or STATE. */
	client->next_input += load_client_is_playing(client);
	return true;
}

size_t load_client_transmit(struct load_client *client, const struct load_client_secrets *secrets,
			    const struct workload *workload, enum send_reason send_reason,
			    uint8_t datagram[DATAGRAM_BYTES_MAX], uint64_t now_us)
{
	if (client->replaced || !take_send_reason(client, send_reason))
		return 0;
	if (!client->type_and_connection)
		return join_write(datagram, &secrets->handshake);

	struct uplink_head head = {client->type_and_connection,
				   link_send(&client->link, stamp_of(now_us)), client->next_record};
	memcpy(datagram, &head, sizeof head);
	struct writer parts = parts_writer(datagram);
	if (send_reason != ON_GAP && workload_is_state(workload))
		write_edits(&parts, client, workload, secrets->handshake.join.pass.seat);
	else if (send_reason != ON_GAP)
		write_inputs(&parts, client, workload->input_bytes);
	if (send_reason != ON_GAP && workload->hashes)
		write_hashes(&parts, client);
	if (client->checkpoint_unconfirmed)
		write_checkpoint_held(&parts, client);
	if (client->has_schema)
		write_states_held(&parts, client);
	if (client->arrived)
		write_receipt(&parts, client);
	client->answer_due = client->checkpoint_unconfirmed = false;
	return parts_seal(datagram, writer_size(&parts), client->up_tag,
			  workload->encrypt ? secrets->up_cipher : NULL);
}

bool downlink_read(struct downlink_summary *downlink, struct bytes datagram)
{
	uint8_t type = datagram.data[0];
	if (type != DATAGRAM_FRAMES && type != DATAGRAM_NOTICE)
		return false;
	struct reader reader = reader_of(datagram.data, datagram.size);
	struct frames_head head = {0};
	if (type == DATAGRAM_FRAMES)
		read_into(&reader, &head, sizeof head);
	else
		read_into(&reader, &head.downlink, sizeof head.downlink);
	*downlink = (struct downlink_summary){head.downlink.link, head.first_record,
					      head.downlink.next_input,
					      .next_report = head.downlink.next_report};
	for (struct record record; type == DATAGRAM_FRAMES && record_read(&reader, &record);) {
		downlink->records++;
		downlink->frames += record.ends_frame;
		downlink->next_frame = (uint16_t)(record.frame + record.ends_frame);
	}
	return true;
}

void downlink_read_notice(struct downlink_summary *downlink, struct bytes datagram,
			  const struct load_client_secrets *secrets,
			  const struct workload *workload)
{
	uint8_t plain[PARTS_BYTES_MAX];
	size_t size = datagram.size - PARTS_OFFSET - TAG_BYTES;
	memcpy(plain, datagram.data + PARTS_OFFSET, size);
	if (workload->encrypt)
		cipher_apply(plain, size, secrets->down_cipher, downlink->link.packet);
	struct reader parts = reader_of(plain, size);
	for (struct part part; read_part(&parts, &part);) {
		downlink->has_schema |= part.kind == PART_SCHEMA;
		struct piece piece;
		if (part.kind == PART_PIECE && piece_read(&piece, &part.body) &&
		    piece.stream == STREAM_CHECKPOINT) {
			downlink->checkpoint_serial = piece.frame;
			downlink->checkpoint_piece = (uint8_t)piece.index;
		}
		if (part.kind != PART_STATE)
			continue;
		struct state_head head;
		read_into(&part.body, &head, sizeof head);
		downlink->has_state = true;
		downlink->state_serial = head.serial;
	}
}

/* Nothing is reordered here, so each is newer than the last. */
static void take_state(struct load_client *client, uint16_t serial)
{
	uint16_t ahead = serial - client->newest_state;
	client->states_taken = (ahead < WINDOW_STATES ? client->states_taken << ahead : 0) | 1;
	client->newest_state = serial;
}

/* A new gap, or one that shrinks, is told at once. Records that only follow a gap are not. */
static void take_records(struct load_client *client, const struct downlink_summary *downlink)
{
	uint64_t before = client->arrived, fresh = 0;
	for (uint32_t i = 0; i < downlink->records; i++) {
		uint32_t place = downlink->first_record + i - client->next_record;
		if (place < WINDOW_RECORDS)
			fresh |= UINT64_C(1) << place & ~before;
	}
	if (!fresh)
		return;
	uint64_t after_newest = before ? UINT64_C(2) << (63 - __builtin_clzll(before)) : 1;
	client->answer_due |= (fresh & -fresh) != after_newest;
	for (client->arrived |= fresh; client->arrived & 1; client->arrived >>= 1)
		client->next_record++;

	int frames = distance16(downlink->next_frame, client->frames);
	if (fresh & 1 && frames > 0)
		client->frames += (uint32_t)frames;
}

static void take_checkpoint_piece(struct load_client *client, uint32_t serial, unsigned index)
{
	if (serial != client->checkpoint_serial)
		client->checkpoint_pieces = 0;
	client->checkpoint_serial = serial;
	client->checkpoint_pieces += index == client->checkpoint_pieces;
	client->checkpoint_unconfirmed = true;
}

void load_client_receive(struct load_client *client, const struct downlink_summary *downlink,
			 uint64_t now_us)
{
	if (link_receive(&client->link, &downlink->link, stamp_of(now_us)) == ARRIVAL_NEWEST) {
		client->inputs_acked = downlink->next_input;
		client->hashes_acked += (uint8_t)(downlink->next_report - client->hashes_acked);
	}
	client->has_schema |= downlink->has_schema;
	if (downlink->has_state)
		take_state(client, downlink->state_serial);
	if (downlink->checkpoint_serial)
		take_checkpoint_piece(client, downlink->checkpoint_serial,
				      downlink->checkpoint_piece);
	take_records(client, downlink);
}
