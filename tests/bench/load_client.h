/*
 * A player cut down to what it sends, so that a million of them fit beside the relay. It joins,
 * acknowledges, repeats and asks for repairs as libtickrelay does, but checks nothing.
 */
#pragma once

#include "protocol/datagram.h"
#include "protocol/handshake.h"
#include "protocol/ticket.h"
#include "tests/bench/workload.h"

/* Kept apart, since a joined load client reads little of it. */
struct load_client_secrets {
	struct handshake handshake;
	uint8_t up_cipher[KEY_BYTES], down_cipher[KEY_BYTES];
};

struct load_client {
	struct link link;
	uint8_t up_tag[TAG_KEY_BYTES];
	uint64_t arrived;             /* bit i: record `next_record + i` */
	uint32_t type_and_connection; /* 0 until it has joined */
	uint32_t next_record;
	uint32_t frames, hashes_sent, hashes_acked;
	uint32_t checkpoint_serial;
	uint32_t states_taken; /* bit i: STATE `newest_state - i` */
	uint16_t newest_state;
	uint16_t next_input, inputs_acked;
	uint8_t checkpoint_pieces; /* that it has, from the first on */
	bool checkpoint_unconfirmed;
	bool has_schema, repeat_due, answer_due;
	bool replaced; /* a real client has its seat */
};

/* All that a load client needs of a datagram, small enough to be held back for a tick. */
struct downlink_summary {
	struct link_head link;
	uint32_t first_record;
	uint16_t next_input;
	uint8_t next_report;
	uint8_t records, frames; /* that it holds, and that it ends */
	uint16_t next_frame;     /* the low bits of the frame after those */
	uint16_t state_serial;
	bool has_schema, has_state;
	uint8_t checkpoint_piece;
	uint32_t checkpoint_serial; /* 0 if it has no piece of one */
};

enum send_reason {
	ON_TICK,   /* a join, or one new input and all that is not acknowledged */
	ON_REPEAT, /* the same again, a little later, on a lossy link */
	ON_GAP,    /* only acknowledgements */
};

void load_client_init(struct load_client_secrets *secrets, const struct ticket *ticket);
void load_client_continue_join(struct load_client *client, struct load_client_secrets *secrets,
			       struct bytes datagram);

/* Returns the datagram's size, or 0 if it has none for this send reason. */
size_t load_client_transmit(struct load_client *client, const struct load_client_secrets *secrets,
			    const struct workload *workload, enum send_reason send_reason,
			    uint8_t datagram[DATAGRAM_BYTES_MAX], uint64_t now_us);

/* False for a datagram that is not of a connection. */
bool downlink_read(struct downlink_summary *downlink, struct bytes datagram);

/* Adds what the parts of a NOTICE say. */
void downlink_read_notice(struct downlink_summary *downlink, struct bytes datagram,
			  const struct load_client_secrets *secrets,
			  const struct workload *workload);
void load_client_receive(struct load_client *client, const struct downlink_summary *downlink,
			 uint64_t now_us);

static inline bool load_client_is_playing(const struct load_client *client)
{
	return client->frames || client->states_taken;
}

/* What every player of the benchmark reports, so that no room falls out of step. */
static inline uint64_t state_hash_at(uint32_t frame)
{
	return (frame + 1) * UINT64_C(0x9e3779b97f4a7c15);
}
