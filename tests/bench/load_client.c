#include "tests/bench/load_client.h"

#include <sodium.h>

#include "protocol/record.h"
#include "protocol/transfer.h"
#include "tests/bench/world.h"

enum { WINDOW_RECORDS = 64, HASHES_AT_ONCE_MAX = 16, INPUTS_BYTES_MAX = 768 };
enum { WINDOW_STATES = 32, EDITS_AT_ONCE_MAX = 16 };

void puppet_init(struct puppet_secrets *secrets, const struct ticket *ticket)
{
	struct handshake *handshake = &secrets->handshake;
	*handshake = (struct handshake){.join = {.pass = ticket->pass, .session = 1}};
	memcpy(handshake->seat_key, ticket->seat_key, KEY_BYTES);
	randombytes_buf(handshake->join.nonce, NONCE_BYTES);
}

void puppet_continue_join(struct puppet *puppet, struct puppet_secrets *secrets,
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
	*puppet = (struct puppet){
		.link = link_start(0),
		.type_and_connection = DATAGRAM_UPLINK | welcome.connection << 8,
		.next_input = welcome.next_input,
		.inputs_acked = welcome.next_input,
	};
	memcpy(puppet->up_tag, keys.up_tag, TAG_KEY_BYTES);
	memcpy(secrets->up_cipher, keys.up_cipher, KEY_BYTES);
	memcpy(secrets->down_cipher, keys.down_cipher, KEY_BYTES);
}

/* Each input is filled with its sequence number, which is what witnesses check. */
static void write_inputs(struct writer *parts, const struct puppet *puppet, size_t input_bytes)
{
	size_t count = min((uint16_t)(puppet->next_input - puppet->inputs_acked),
			   INPUTS_BYTES_MAX / part_bytes(input_bytes));
	if (!count)
		return;
	write_part_head(parts, PART_INPUTS, sizeof(uint16_t) + count * part_bytes(input_bytes));
	write_u16(parts, puppet->inputs_acked);
	for (size_t i = 0; i < count; i++) {
		write_part_head(parts, INPUT_NEXT, input_bytes);
		memset(parts->at, (int)(puppet->inputs_acked + i), input_bytes);
		parts->at += input_bytes;
	}
}

/* An edit's sequence number is its step. */
static void write_edits(struct writer *parts, const struct puppet *puppet,
			const struct workload *workload, unsigned seat)
{
	size_t count =
		min((uint16_t)(puppet->next_input - puppet->inputs_acked), EDITS_AT_ONCE_MAX);
	if (!count)
		return;
	uint8_t buffer[INPUTS_BYTES_MAX];
	struct writer items = writer_of(buffer, sizeof buffer);
	write_u16(&items, puppet->inputs_acked);
	for (size_t i = 0; i < count; i++)
		world_write_edit(&items, workload, seat, (uint16_t)(puppet->inputs_acked + i));
	write_part(parts, PART_INPUTS, buffer, writer_size(&items));
}

static void write_states_held(struct writer *parts, const struct puppet *puppet)
{
	write_part_head(parts, PART_STATE_HELD, sizeof(uint16_t) + sizeof(uint64_t));
	write_u16(parts, puppet->newest_state);
	write_u64(parts, puppet->states_taken);
}

static void write_hashes(struct writer *parts, const struct puppet *puppet)
{
	enum { HASH_BYTES = sizeof(uint32_t) + sizeof(uint64_t) };
	size_t count = min(puppet->frames - puppet->hashes_acked, HASHES_AT_ONCE_MAX);
	if (!count)
		return;
	write_part_head(parts, PART_REPORTS, sizeof(uint16_t) + count * part_bytes(HASH_BYTES));
	write_u16(parts, (uint16_t)puppet->hashes_acked);
	for (uint32_t frame = puppet->hashes_acked; count--; frame++) {
		write_part_head(parts, REPORT_HASH, HASH_BYTES);
		write_u32(parts, frame);
		write_u64(parts, state_hash_at(frame));
	}
}

static void write_receipt(struct writer *parts, const struct puppet *puppet)
{
	struct receipt receipt = {.stream = STREAM_LOG};
	receipt_describe(&receipt, &puppet->arrived, WINDOW_RECORDS);
	receipt.next = puppet->next_record;
	for (unsigned i = 0; i < receipt.gap_count; i++) {
		receipt.gaps[i].first += receipt.next;
		receipt.gaps[i].end += receipt.next;
	}
	receipt_write(parts, &receipt);
}

static bool take_occasion(struct puppet *puppet, enum occasion occasion)
{
	if (occasion == ON_GAP)
		return puppet->answer_due;
	bool repeat_was_due = puppet->repeat_due;
	puppet->repeat_due = occasion == ON_TICK && link_is_lossy(&puppet->link);
	if (occasion == ON_REPEAT)
		return repeat_was_due && puppet->inputs_acked != puppet->next_input;
	/* A game has no input before its first frame or STATE. */
	puppet->next_input += puppet_is_playing(puppet);
	return true;
}

size_t puppet_transmit(struct puppet *puppet, const struct puppet_secrets *secrets,
		       const struct workload *workload, enum occasion occasion,
		       uint8_t datagram[DATAGRAM_BYTES_MAX], uint64_t now_us)
{
	if (puppet->replaced || !take_occasion(puppet, occasion))
		return 0;
	if (!puppet->type_and_connection)
		return join_write(datagram, &secrets->handshake);

	struct uplink_head head = {puppet->type_and_connection,
				   link_send(&puppet->link, stamp_of(now_us)), puppet->next_record};
	memcpy(datagram, &head, sizeof head);
	struct writer parts = parts_writer(datagram);
	if (occasion != ON_GAP && workload_is_state(workload))
		write_edits(&parts, puppet, workload, secrets->handshake.join.pass.seat);
	else if (occasion != ON_GAP)
		write_inputs(&parts, puppet, workload->input_bytes);
	if (occasion != ON_GAP && workload->hashes)
		write_hashes(&parts, puppet);
	if (puppet->has_schema)
		write_states_held(&parts, puppet);
	if (puppet->arrived)
		write_receipt(&parts, puppet);
	puppet->answer_due = false;
	return parts_seal(datagram, writer_size(&parts), puppet->up_tag,
			  workload->encrypt ? secrets->up_cipher : NULL);
}

bool tidings_read(struct tidings *tidings, struct bytes datagram)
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
	*tidings = (struct tidings){head.downlink.link, head.first_record, head.downlink.next_input,
				    .next_report = head.downlink.next_report};
	for (struct record record; type == DATAGRAM_FRAMES && record_read(&reader, &record);) {
		tidings->records++;
		tidings->frames += record.ends_frame;
		tidings->next_frame = (uint16_t)(record.frame + record.ends_frame);
	}
	return true;
}

void tidings_read_scene(struct tidings *tidings, struct bytes datagram,
			const struct puppet_secrets *secrets, const struct workload *workload)
{
	uint8_t plain[PARTS_BYTES_MAX];
	size_t size = datagram.size - PARTS_OFFSET - TAG_BYTES;
	memcpy(plain, datagram.data + PARTS_OFFSET, size);
	if (workload->encrypt)
		cipher_apply(plain, size, secrets->down_cipher, tidings->link.packet);
	struct reader parts = reader_of(plain, size);
	for (struct part part; read_part(&parts, &part);) {
		tidings->has_schema |= part.kind == PART_SCHEMA;
		if (part.kind != PART_STATE)
			continue;
		struct state_head head;
		read_into(&part.body, &head, sizeof head);
		tidings->has_state = true;
		tidings->state_serial = head.serial;
	}
}

/* Nothing is reordered here, so each is newer than the last. */
static void take_state(struct puppet *puppet, uint16_t serial)
{
	uint16_t ahead = serial - puppet->newest_state;
	puppet->states_taken = (ahead < WINDOW_STATES ? puppet->states_taken << ahead : 0) | 1;
	puppet->newest_state = serial;
}

/* A new gap, or one that shrinks, is told at once. Records that only follow a gap are not. */
static void take_records(struct puppet *puppet, const struct tidings *tidings)
{
	uint64_t before = puppet->arrived, fresh = 0;
	for (uint32_t i = 0; i < tidings->records; i++) {
		uint32_t place = tidings->first_record + i - puppet->next_record;
		if (place < WINDOW_RECORDS)
			fresh |= UINT64_C(1) << place & ~before;
	}
	if (!fresh)
		return;
	uint64_t after_newest = before ? UINT64_C(2) << (63 - __builtin_clzll(before)) : 1;
	puppet->answer_due |= (fresh & -fresh) != after_newest;
	for (puppet->arrived |= fresh; puppet->arrived & 1; puppet->arrived >>= 1)
		puppet->next_record++;

	int frames = distance16(tidings->next_frame, puppet->frames);
	if (fresh & 1 && frames > 0)
		puppet->frames += (uint32_t)frames;
}

void puppet_learn(struct puppet *puppet, const struct tidings *tidings, uint64_t now_us)
{
	if (link_receive(&puppet->link, &tidings->link, stamp_of(now_us)) == ARRIVAL_NEWEST) {
		puppet->inputs_acked = tidings->next_input;
		puppet->hashes_acked += (uint8_t)(tidings->next_report - puppet->hashes_acked);
	}
	puppet->has_schema |= tidings->has_schema;
	if (tidings->has_state)
		take_state(puppet, tidings->state_serial);
	take_records(puppet, tidings);
}
