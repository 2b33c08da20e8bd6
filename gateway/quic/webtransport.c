#include "gateway/quic/webtransport.h"

#include <sodium.h>
#include <stdlib.h>

#include "gateway/core/forward.h"
#include "gateway/core/sockets.h"
#include "gateway/quic/sending.h"

/* The one stream that a client may open both ways. Its other streams are not read. */
enum { REQUEST_STREAM = 0, CLIENT_STREAMS = 8, CLIENT_STREAM_BYTES = 4096 };

/* A node's next datagram mostly comes within this time, and takes the acknowledgement along. */
enum { ACK_WAIT_MS = 18, ACK_AFTER_PACKETS = 4 };

static void destroy(struct webtransport *self, int failure)
{
	if (self->quic) {
		sending_say_goodbye(self, failure);
		ngtcp2_conn_del(self->quic);
	}
	if (self->tls)
		gnutls_deinit(self->tls);
	certificate_release(self->certificate);
	free(self->request.start);
	LIST_REMOVE(self, bucket);
	connection_finish(&self->connection);
	deadlines_remove(&self->server->deadlines, &self->deadline);
	free(self);
}

static void say_why(struct webtransport *self)
{
	const struct close_notice *notice = &CLOSE_NOTICES[self->connection.reason];
	if (notice->code)
		http3_write_close(&self->reply_writer, notice);
	self->reply.bytes = writer_bytes(&self->reply_writer);
	self->reply.owes_end = self->has_said_why = true;
}

static void flush(struct webtransport *self)
{
	if (self->connection.closing && self->has_answered && !self->has_said_why)
		say_why(self);
	int failure = sending_flush(self);
	if (failure)
		destroy(self, failure);
	else
		sending_set_deadline(self, 0);
}

void webtransport_deadline_due(struct deadline *deadline)
{
	struct webtransport *self =
		(void *)((char *)deadline - offsetof(struct webtransport, deadline));
	int failure = ngtcp2_conn_handle_expiry(self->quic, uv_hrtime());
	if (failure)
		destroy(self, failure);
	else
		flush(self);
}

static void answer(struct webtransport *self, enum http3_request request, const char *origin)
{
	struct connection *connection = &self->connection;
	http3_write_response(&self->reply_writer, request == REQUEST_WEBTRANSPORT);
	self->reply = (struct outgoing_stream){REQUEST_STREAM,
					       .bytes = writer_bytes(&self->reply_writer)};
	self->has_answered = true;
	if (request == REQUEST_WEBTRANSPORT)
		connection->worker->counters.sessions += connection_establish(connection, origin);
	else
		connection_end(connection, CLOSE_no_upgrade);
	free(self->request.start);
	self->request = (struct writer){0};
}

/* Flow control keeps a request within its buffer. What follows it is only the session's end. */
static int on_stream_data(ngtcp2_conn *quic, uint32_t flags, int64_t stream, uint64_t offset,
			  const uint8_t *data, size_t size, void *context, void *stream_context)
{
	struct webtransport *self = context;
	char origin[CONFIG_TEXT_BYTES];
	(void)quic, (void)offset, (void)stream_context;
	if (stream != REQUEST_STREAM)
		return 0;
	if (!self->has_answered) {
		write_bytes(&self->request, data, size);
		enum http3_request request =
			http3_read_request(writer_bytes(&self->request), origin);
		if (request != REQUEST_INCOMPLETE)
			answer(self, request, origin);
	}
	if (flags & NGTCP2_STREAM_DATA_FLAG_FIN)
		connection_end(&self->connection, self->connection.reason);
	return 0;
}

static int on_stream_reset(ngtcp2_conn *quic, int64_t stream, uint64_t size, uint64_t code,
			   void *context, void *stream_context)
{
	struct connection *connection = context;
	(void)quic, (void)size, (void)code, (void)stream_context;
	if (stream == REQUEST_STREAM)
		connection_end(connection, connection->reason);
	return 0;
}

/* Its first byte is the session's number, which can only be 0. */
static int on_datagram(ngtcp2_conn *quic, uint32_t flags, const uint8_t *data, size_t size,
		       void *context)
{
	struct webtransport *self = context;
	uint8_t buffer[GATEWAY_MESSAGE_BYTES_MAX];
	(void)quic, (void)flags;
	if (!self->connection.route || !forward_admit(&self->connection) || !size || data[0] != 0)
		return 0;
	struct bytes message =
		pieces_join(&self->lone_half, (struct bytes){data + 1, size - 1}, buffer);
	if (message.data)
		forward_up(&self->connection, message);
	return 0;
}

/* QUIC forbids TLS's KeyUpdate, at which ngtcp2 would abort, and a client has nothing else to say.
 */
static int on_tls_data(ngtcp2_conn *quic, ngtcp2_encryption_level level, uint64_t offset,
		       const uint8_t *data, size_t size, void *context)
{
	if (!ngtcp2_conn_get_handshake_completed(quic))
		return ngtcp2_crypto_recv_crypto_data_cb(quic, level, offset, data, size, context);
	ngtcp2_conn_set_tls_alert(quic, GNUTLS_A_UNEXPECTED_MESSAGE);
	return NGTCP2_ERR_CRYPTO;
}

static void fill_randomly(uint8_t *bytes, size_t size, const ngtcp2_rand_ctx *context)
{
	(void)context;
	randombytes_buf(bytes, size);
}

static int make_id(ngtcp2_conn *quic, ngtcp2_cid *id, uint8_t *reset_token, size_t size,
		   void *context)
{
	const struct webtransport *self = context;
	(void)quic;
	id->datalen = size;
	randombytes_buf(id->data, size);
	memcpy(id->data, self->name, sizeof self->name);
	randombytes_buf(reset_token, NGTCP2_STATELESS_RESET_TOKENLEN);
	return 0;
}

static ngtcp2_path path_of(const struct udp_packet *packet)
{
	return (ngtcp2_path){
		.local = {(ngtcp2_sockaddr *)&packet->local, socket_name_size(&packet->local)},
		.remote = {(ngtcp2_sockaddr *)&packet->peer, socket_name_size(&packet->peer)}};
}

static bool start_quic(struct webtransport *self, const struct udp_packet *packet,
		       const ngtcp2_pkt_hd *head, const ngtcp2_cid *first_id)
{
	static const ngtcp2_callbacks CALLBACKS = {
		QUIC_CRYPTO_CALLBACKS,
		.recv_client_initial = ngtcp2_crypto_recv_client_initial_cb,
		.recv_crypto_data = on_tls_data,
		.recv_stream_data = on_stream_data,
		.stream_reset = on_stream_reset,
		.recv_datagram = on_datagram,
		.rand = fill_randomly,
		.get_new_connection_id = make_id,
	};
	ngtcp2_settings settings;
	ngtcp2_settings_default(&settings);
	settings.initial_ts = uv_hrtime();
	settings.handshake_timeout =
		UINT64_MAX; /* connections_sweep() has its own, and counts it */
	settings.max_tx_udp_payload_size = UDP_BYTES_MAX;
	settings.cc_algo = NGTCP2_CC_ALGO_CUBIC;

	ngtcp2_transport_params params;
	ngtcp2_transport_params_default(&params);
	params.original_dcid = *first_id;
	params.retry_scid = head->dcid;
	params.max_udp_payload_size = params.max_datagram_frame_size = UDP_BYTES_MAX;
	params.initial_max_streams_bidi = 1;
	params.initial_max_stream_data_bidi_remote = HTTP3_REQUEST_BYTES_MAX;
	params.initial_max_streams_uni = CLIENT_STREAMS;
	params.initial_max_stream_data_uni = CLIENT_STREAM_BYTES;
	params.initial_max_data = HTTP3_REQUEST_BYTES_MAX + CLIENT_STREAM_BYTES;
	quic_note_retry(&settings, &params, head);

	ngtcp2_path path = path_of(packet);
	ngtcp2_cid id;
	make_id(NULL, &id, params.stateless_reset_token, QUIC_ID_BYTES, self);
	return ngtcp2_conn_server_new(&self->quic, &head->scid, &id, &path, head->version,
				      &CALLBACKS, &settings, &params, NULL, self) == 0;
}

static ngtcp2_conn *quic_of(ngtcp2_crypto_conn_ref *reference)
{
	return ((struct webtransport *)reference->user_data)->quic;
}

static bool start_tls(struct webtransport *self)
{
	static const gnutls_datum_t HTTP3 = {(uint8_t *)"h3", 2};
	self->certificate = certificate_take(self->server->worker->gateway);
	self->reference = (ngtcp2_crypto_conn_ref){quic_of, self};
	if (gnutls_init(&self->tls, GNUTLS_SERVER | GNUTLS_NO_TICKETS))
		return false;
	gnutls_session_set_ptr(self->tls, &self->reference);
	ngtcp2_conn_set_tls_native_handle(self->quic, self->tls);
	return !gnutls_priority_set(self->tls, self->server->priorities) &&
	       !ngtcp2_crypto_gnutls_configure_server_session(self->tls) &&
	       !gnutls_credentials_set(self->tls, GNUTLS_CRD_CERTIFICATE,
				       self->certificate->for_quic) &&
	       !gnutls_alpn_set_protocols(self->tls, &HTTP3, 1, GNUTLS_ALPN_MANDATORY);
}

static bool send_message(struct connection *connection, uint8_t *message, size_t size)
{
	struct webtransport *self = (struct webtransport *)connection;
	bool is_sent = sending_send_message(self, (struct bytes){message, size});
	/* Its acknowledgement is no part of a flood. */
	connection->fragments -= connection->fragments > 0;
	sending_set_deadline(self, 0);
	return is_sent;
}

static void send_close(struct connection *connection)
{
	flush((struct webtransport *)connection);
}

static void abort_connection(struct connection *connection)
{
	destroy((struct webtransport *)connection, 0);
}

struct webtransport *webtransport_new(struct quic_server *server, struct webtransport_list *bucket,
				      const struct udp_packet *packet, const ngtcp2_pkt_hd *head,
				      const ngtcp2_cid *first_id)
{
	static const struct carrier CARRIER = {send_message, send_close, abort_connection};
	struct address client = socket_name_to_address(&packet->peer);
	struct webtransport *self = malloc(sizeof *self);
	if (!self) {
		server->worker->counters.closes[CLOSE_no_resources]++;
		return NULL;
	}
	*self = (struct webtransport){
		.server = server,
		.control = {-1, .bytes = HTTP3_SETTINGS},
		.reply.id = -1,
		.reply_writer = writer_of(self->reply_bytes, sizeof self->reply_bytes)};
	memcpy(self->name, head->dcid.data, sizeof self->name);
	LIST_INSERT_HEAD(bucket, self, bucket);
	deadlines_add(&server->deadlines, &self->deadline);
	uint8_t *request = NULL;
	if (connection_start(&self->connection, server->worker, &CARRIER, &client, false) &&
	    start_quic(self, packet, head, first_id) && start_tls(self) &&
	    (request = malloc(HTTP3_REQUEST_BYTES_MAX))) {
		self->request = writer_of(request, HTTP3_REQUEST_BYTES_MAX);
		return self;
	}
	connection_end(&self->connection, CLOSE_no_resources);
	destroy(self, NGTCP2_ERR_DROP_CONN);
	return NULL;
}

void webtransport_receive(struct webtransport *self, const struct udp_packet *packet)
{
	ngtcp2_path path = path_of(packet);
	bool was_open = self->connection.route;
	if (was_open)
		forward_admit(&self->connection);
	int failure = ngtcp2_conn_read_pkt(self->quic, &path, NULL, packet->data, packet->size,
					   uv_hrtime());
	if (failure)
		destroy(self, failure);
	else if (was_open && !self->connection.closing &&
		 ++self->unanswered_packets < ACK_AFTER_PACKETS)
		sending_set_deadline(self, ACK_WAIT_MS);
	else
		flush(self);
}
