#include "tests/bench/puppet.h"

#include <sodium.h>

#include "protocol/record.h"

void puppet_init(struct puppet_secrets *secrets, const struct ticket *ticket)
{
	struct handshake *handshake = &secrets->handshake;
	*handshake = (struct handshake){.join = {.pass = ticket->pass, .session = 1}};
	memcpy(handshake->seat_key, ticket->seat_key, KEY_BYTES);
	randombytes_buf(handshake->join.nonce, NONCE_BYTES);
}

/* Every input that is not acknowledged, or the oldest that fit. */
static void write_inputs(struct writer *parts, const struct puppet *puppet, size_t input_bytes)
{
	enum { PART_HEAD_BYTES_MAX = 3 + sizeof(uint16_t) };
	size_t fitting = (PARTS_BYTES_MAX - PART_HEAD_BYTES_MAX) / part_bytes(input_bytes);
	size_t count = least((uint16_t)(puppet->next_input - puppet->inputs_acked), fitting);
	write_part_head(parts, PART_INPUTS, sizeof(uint16_t) + count * part_bytes(input_bytes));
	write_u16(parts, puppet->inputs_acked);
	for (size_t i = 0; i < count; i++) {
		write_part_head(parts, INPUT_NEXT, input_bytes);
		memset(parts->at, (int)(puppet->up_tag[0] + puppet->inputs_acked + i), input_bytes);
		parts->at += input_bytes;
	}
}

size_t puppet_transmit(struct puppet *puppet, const struct puppet_secrets *secrets,
		       const struct workload *workload, uint8_t datagram[DATAGRAM_BYTES_MAX],
		       uint64_t now_us)
{
	if (!puppet->type_and_connection)
		return join_write(datagram, &secrets->handshake);

	struct uplink_head head = {puppet->type_and_connection,
				   link_send(&puppet->link, stamp_of(now_us)), puppet->next_record};
	memcpy(datagram, &head, sizeof head);
	struct writer parts = parts_writer(datagram);
	/* A game has no input before its first frame. */
	if (puppet->next_record_soon) {
		puppet->next_input++;
		write_inputs(&parts, puppet, workload->input_bytes);
	}
	return parts_seal(datagram, writer_size(&parts), puppet->up_tag,
			  workload->encrypt ? secrets->up_cipher : NULL);
}

static void continue_join(struct puppet *puppet, struct puppet_secrets *secrets,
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
		.inputs_acked_soon = welcome.next_input,
	};
	memcpy(puppet->up_tag, keys.up_tag, TAG_KEY_BYTES);
	memcpy(secrets->up_cipher, keys.up_cipher, KEY_BYTES);
}

static unsigned take_frames(struct puppet *puppet, struct reader *reader)
{
	struct frames_head head;
	read_into(reader, &head, sizeof head);
	unsigned frames = 0;
	uint32_t number = head.first_record;
	for (struct record record; record_read(reader, &record); number++) {
		if (number >= puppet->next_record_soon) {
			if (!puppet->mid_frame) {
				puppet->next_record = number;
				puppet->inputs_acked = puppet->inputs_acked_soon;
			}
			puppet->next_record_soon = number + 1;
			puppet->mid_frame = !record.ends_frame;
		}
		frames += record.ends_frame;
	}
	puppet->inputs_acked_soon = head.downlink.next_input;
	return frames;
}

unsigned puppet_receive(struct puppet *puppet, struct puppet_secrets *secrets,
			struct bytes datagram, uint64_t now_us)
{
	uint8_t type = datagram.data[0];
	if (!puppet->type_and_connection) {
		continue_join(puppet, secrets, datagram);
		return 0;
	}
	if (type != DATAGRAM_FRAMES && type != DATAGRAM_NOTICE)
		return 0;
	struct downlink_head head;
	memcpy(&head, datagram.data, sizeof head);
	link_receive(&puppet->link, &head.link, stamp_of(now_us));
	struct reader reader = reader_of(datagram.data, datagram.size);
	return type == DATAGRAM_FRAMES ? take_frames(puppet, &reader) : 0;
}
