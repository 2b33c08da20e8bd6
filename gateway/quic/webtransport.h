/* A client on QUIC: one connection, with one WebTransport session that has only datagrams. */
#pragma once

#include "gateway/core/certificate.h"
#include "gateway/core/connection.h"
#include "gateway/quic/deadlines.h"
#include "gateway/quic/http3.h"
#include "gateway/quic/library.h"
#include "gateway/quic/pieces.h"

/* All of a connection's ids begin with its name, whose first byte is its thread's number. */
enum { QUIC_NAME_BYTES = 8, QUIC_ID_BYTES = 12 };

/* What a thread's connections share. */
struct quic_server {
	struct gateway_worker *worker;
	gnutls_priority_t priorities;
	struct deadlines deadlines;
	struct udp_port udp;
};

/* Its bytes stay in place, since ngtcp2 may have to send them again. */
struct outgoing_stream {
	int64_t id; /* -1 until it exists */
	struct bytes bytes;
	size_t sent;
	bool owes_end;
};

struct webtransport {
	struct connection connection;
	struct quic_server *server;
	LIST_ENTRY(webtransport) bucket;
	uint8_t name[QUIC_NAME_BYTES];
	ngtcp2_conn *quic;
	struct deadline deadline;
	unsigned unanswered_packets;
	uint8_t half_number;
	bool has_answered, has_said_why;

	gnutls_session_t tls;
	ngtcp2_crypto_conn_ref reference;
	struct certificate *certificate;

	struct outgoing_stream control, reply;
	struct writer request, reply_writer; /* the first has memory only until it is answered */
	uint8_t reply_bytes[HTTP3_REPLY_BYTES_MAX];
	struct lone_half lone_half;
};

LIST_HEAD(webtransport_list, webtransport);

/* For an Initial packet that answers a Retry. NULL if it has no place. */
struct webtransport *webtransport_new(struct quic_server *server, struct webtransport_list *bucket,
				      const struct udp_packet *packet, const ngtcp2_pkt_hd *head,
				      const ngtcp2_cid *first_id);

deadline_due webtransport_deadline_due;

/* It may free the connection. */
void webtransport_receive(struct webtransport *self, const struct udp_packet *packet);
