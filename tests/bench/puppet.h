/*
 * A player cut down to what it sends, so that 100,000 of them fit beside the relay. It joins like
 * any client, but checks nothing, and learns of each frame one tick late: its acknowledgements lag
 * by a frame, and each input goes out twice. On a lossy link it sends no early repeats, and skips
 * a gap that redundancy does not fill.
 */
#pragma once

#include "protocol/datagram.h"
#include "protocol/handshake.h"
#include "protocol/ticket.h"
#include "tests/bench/workload.h"

/* Kept apart, since a joined puppet without encryption never reads it. */
struct puppet_secrets {
	struct handshake handshake;
	uint8_t up_cipher[KEY_BYTES];
};

struct puppet {
	struct link link;
	uint8_t up_tag[TAG_KEY_BYTES];
	uint32_t type_and_connection; /* 0 until it has joined */
	uint32_t next_record, next_record_soon;
	uint16_t next_input, inputs_acked, inputs_acked_soon;
	bool mid_frame;
};

void puppet_init(struct puppet_secrets *secrets, const struct ticket *ticket);

/* This tick's datagram: a join, or an uplink with one new input. Returns its size. */
size_t puppet_transmit(struct puppet *puppet, const struct puppet_secrets *secrets,
		       const struct workload *workload, uint8_t datagram[DATAGRAM_BYTES_MAX],
		       uint64_t now_us);

/* Returns how many frames the datagram ended. */
unsigned puppet_receive(struct puppet *puppet, struct puppet_secrets *secrets,
			struct bytes datagram, uint64_t now_us);
