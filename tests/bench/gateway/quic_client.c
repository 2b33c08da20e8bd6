#include "tests/bench/gateway/quic_client.h"

#include <poll.h>
#include <sodium.h>
#include <time.h>

enum { PACKET_BYTES = 1452, ID_BYTES = 8, WAIT_MS = 20, TURNS_MAX = 500, QUIET_MS = 1 };

/* The session's number, the piece's kind and the address. */
enum { HEADS_BYTES = 2 + 18 };

/* HEADERS, with `:method CONNECT` and `:protocol webtransport` in QPACK. */
static const char REQUEST[] = "\x01\x1b\0\0\xcf\x27\x02:protocol\x0cwebtransport";

static ngtcp2_tstamp now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NGTCP2_SECONDS + (uint64_t)now.tv_nsec;
}

static ngtcp2_path path_of(struct quic_client *client)
{
	return (ngtcp2_path){.local = {(ngtcp2_sockaddr *)&client->local, sizeof client->local},
			     .remote = {(ngtcp2_sockaddr *)&client->remote, sizeof client->remote}};
}

static int on_stream_data(ngtcp2_conn *quic, uint32_t flags, int64_t stream, uint64_t offset,
			  const uint8_t *data, size_t size, void *client, void *stream_context)
{
	(void)quic, (void)flags, (void)offset, (void)data, (void)size, (void)stream_context;
	((struct quic_client *)client)->is_open |= stream == 0;
	return 0;
}

static int on_datagram(ngtcp2_conn *quic, uint32_t flags, const uint8_t *data, size_t size,
		       void *client)
{
	(void)quic, (void)flags;
	require(size > HEADS_BYTES, "make sense of a datagram");
	write_bytes(&((struct quic_client *)client)->arrived, data + HEADS_BYTES,
		    size - HEADS_BYTES);
	return 0;
}

static void fill_randomly(uint8_t *bytes, size_t size, const ngtcp2_rand_ctx *context)
{
	(void)context;
	randombytes_buf(bytes, size);
}

static int make_id(ngtcp2_conn *quic, ngtcp2_cid *id, uint8_t *reset_token, size_t size,
		   void *client)
{
	(void)quic, (void)client;
	randombytes_buf(id->data, id->datalen = size);
	randombytes_buf(reset_token, NGTCP2_STATELESS_RESET_TOKENLEN);
	return 0;
}

static void start_quic(struct quic_client *client)
{
	static const ngtcp2_callbacks CALLBACKS = {
		QUIC_CRYPTO_CALLBACKS,
		.recv_crypto_data = ngtcp2_crypto_recv_crypto_data_cb,
		.client_initial = ngtcp2_crypto_client_initial_cb,
		.recv_retry = ngtcp2_crypto_recv_retry_cb,
		.recv_stream_data = on_stream_data,
		.recv_datagram = on_datagram,
		.rand = fill_randomly,
		.get_new_connection_id = make_id,
	};
	ngtcp2_settings settings;
	ngtcp2_transport_params params;
	ngtcp2_cid ids[2];
	ngtcp2_path path = path_of(client);
	ngtcp2_settings_default(&settings);
	settings.initial_ts = now_ns();
	ngtcp2_transport_params_default(&params);
	params.initial_max_streams_uni = 1;
	params.initial_max_data = params.initial_max_stream_data_uni =
		params.initial_max_stream_data_bidi_local = UINT16_MAX;
	params.max_datagram_frame_size = client->datagram_bytes_max ?: UINT16_MAX;
	for (int i = 0; i < 2; i++)
		make_id(NULL, &ids[i], params.stateless_reset_token, ID_BYTES, NULL);
	require(!ngtcp2_conn_client_new(&client->quic, &ids[0], &ids[1], &path, NGTCP2_PROTO_VER_V1,
					&CALLBACKS, &settings, &params, NULL, client),
		"start QUIC");
}

static ngtcp2_conn *quic_of(ngtcp2_crypto_conn_ref *reference)
{
	return ((struct quic_client *)reference->user_data)->quic;
}

static void start_tls(struct quic_client *client)
{
	static const gnutls_datum_t HTTP3 = {(uint8_t *)"h3", 2};
	static gnutls_certificate_credentials_t none;
	gnutls_session_t tls;
	require((none || !gnutls_certificate_allocate_credentials(&none)) &&
			!gnutls_init(&tls, GNUTLS_CLIENT) &&
			!gnutls_priority_set_direct(tls, QUIC_TLS_PRIORITIES, NULL) &&
			!ngtcp2_crypto_gnutls_configure_client_session(tls) &&
			!gnutls_credentials_set(tls, GNUTLS_CRD_CERTIFICATE, none) &&
			!gnutls_alpn_set_protocols(tls, &HTTP3, 1, GNUTLS_ALPN_MANDATORY),
		"start TLS");
	client->reference = (ngtcp2_crypto_conn_ref){quic_of, client};
	gnutls_session_set_ptr(tls, &client->reference);
	ngtcp2_conn_set_tls_native_handle(client->quic, tls);
}

static bool send_packet(const struct quic_client *client, const uint8_t *packet, ngtcp2_ssize size)
{
	require(size >= 0, "write a packet");
	return size && send(client->socket, packet, (size_t)size, 0) > 0;
}

/* Returns how many bytes of `data` went. */
static ngtcp2_ssize write_stream(struct quic_client *client, int64_t stream, ngtcp2_vec data)
{
	uint8_t packet[PACKET_BYTES];
	ngtcp2_ssize taken = -1;
	while (taken < 0 && send_packet(client, packet,
					ngtcp2_conn_writev_stream(client->quic, NULL, NULL, packet,
								  sizeof packet, &taken, 0, stream,
								  &data, data.len > 0, now_ns())))
		;
	return taken;
}

void quic_client_flush(struct quic_client *client)
{
	require(!ngtcp2_conn_handle_expiry(client->quic, now_ns()), "keep the connection");
	write_stream(client, -1, (ngtcp2_vec){0});
}

bool quic_client_receive(struct quic_client *client, void *datagram, size_t size)
{
	uint8_t packet[PACKET_BYTES];
	ngtcp2_path path = path_of(client);
	ssize_t got = recv(client->socket, packet, sizeof packet, 0);
	client->arrived = writer_of(datagram, size);
	require(got > 0 && !ngtcp2_conn_read_pkt(client->quic, &path, NULL, packet, (size_t)got,
						 now_ns()),
		"read a packet");
	return !writer_left(&client->arrived);
}

void quic_client_connect(struct quic_client *client, uint16_t port)
{
	int64_t stream = -1;
	bool has_asked = false;
	uint8_t nothing;
	client->remote = (struct sockaddr_in){.sin_family = AF_INET,
					      .sin_port = htons(port),
					      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	client->local.sin_family = AF_INET;
	client->socket = socket(AF_INET, SOCK_DGRAM, 0);
	require(client->socket >= 0 && !connect(client->socket, (struct sockaddr *)&client->remote,
						sizeof client->remote),
		"reach the gateway");
	start_quic(client);
	start_tls(client);
	for (unsigned turn = 0; turn < TURNS_MAX; turn++) {
		quic_client_flush(client);
		if (!has_asked && ngtcp2_conn_get_handshake_completed(client->quic) &&
		    (stream == 0 || !ngtcp2_conn_open_bidi_stream(client->quic, &stream, NULL)))
			has_asked = write_stream(client, stream,
						 (ngtcp2_vec){(uint8_t *)REQUEST,
							      sizeof REQUEST - 1}) > 0;
		if (poll(&(struct pollfd){client->socket, POLLIN, 0}, 1,
			 client->is_open ? QUIET_MS : WAIT_MS))
			quic_client_receive(client, &nothing, sizeof nothing);
		else if (client->is_open)
			return;
	}
	require(false, "get a WebTransport session");
}

void quic_client_send(struct quic_client *client, const struct address *node, struct bytes datagram)
{
	uint8_t packet[PACKET_BYTES], heads[HEADS_BYTES];
	struct writer writer = writer_of(heads, sizeof heads);
	write_u16(&writer, 0);
	write_bytes(&writer, node->ip, sizeof node->ip);
	write_u16(&writer, node->port);
	ngtcp2_vec parts[] = {{heads, sizeof heads}, {(uint8_t *)datagram.data, datagram.size}};
	int is_taken = false;
	while (!is_taken && send_packet(client, packet,
					ngtcp2_conn_writev_datagram(
						client->quic, NULL, NULL, packet, sizeof packet,
						&is_taken, 0, 0, parts, 2, now_ns())))
		;
}
