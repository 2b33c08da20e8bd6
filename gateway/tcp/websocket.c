#include "gateway/tcp/websocket.h"

#include <stdlib.h>
#include <string.h>

#include "gateway/core/certificate.h"
#include "gateway/core/forward.h"
#include "gateway/tcp/http.h"
#include "gateway/tcp/proxy.h"

/* A browser sends along all of the domain's cookies. This is held only during the handshake. */
enum { HEADER_BYTES_MAX = 16384 };

/* By this a callback has libwebsockets close the connection. */
enum { CLOSE = -1 };

_Static_assert(LWS_PRE <= SEND_HEADROOM, "a frame's head fits");

static bool offers_subprotocol(struct lws *stream)
{
	char offered[CONFIG_TEXT_BYTES], *rest = offered;
	if (lws_hdr_copy(stream, offered, sizeof offered, WSI_TOKEN_PROTOCOL) <= 0)
		return false;
	for (const char *name; (name = strsep(&rest, ", \t"));)
		if (strcmp(name, GATEWAY_SUBPROTOCOL) == 0)
			return true;
	return false;
}

static bool identify(struct websocket *websocket)
{
	struct connection *connection = &websocket->connection;
	struct address client = connection->client;
	char list[HEADER_BYTES_MAX] = "";
	if (lws_hdr_copy(websocket->stream, list, sizeof list, WSI_TOKEN_X_FORWARDED_FOR) > 0)
		proxy_read_forwarded_for(list, &connection->worker->config->gateway.trusted_proxies,
					 &client);
	return connection_identify(connection, &client);
}

static int refuse_request(struct websocket *websocket, enum close_reason reason, const char *advice)
{
	http_respond(websocket->stream, "400 Bad Request", "text/plain", advice);
	connection_end(&websocket->connection, reason);
	return CLOSE;
}

/* A page cannot read an HTTP status, so a refusal waits for the upgrade, and is a close frame. */
static int check_upgrade(struct websocket *websocket, const char *upgrade)
{
	struct connection *connection = &websocket->connection;
	struct lws *stream = websocket->stream;
	char origin[CONFIG_TEXT_BYTES] = "";
	if (lws_hdr_copy(stream, origin, sizeof origin, WSI_TOKEN_ORIGIN) < 0)
		strcpy(origin, "(too long)");
	if (strcasecmp(upgrade, "websocket") != 0 || !offers_subprotocol(stream))
		return refuse_request(
			websocket, CLOSE_subprotocol,
			"Ask for a WebSocket with the subprotocol " GATEWAY_SUBPROTOCOL ".\n");
	/* The C library has no TLS. It loses nothing by that, as its UDP has none either. */
	if (*origin && connection->worker->tls_host && !lws_is_ssl(stream))
		return refuse_request(websocket, CLOSE_no_upgrade, "Pages must use wss://.\n");
	if (websocket->is_forwarded && !identify(websocket))
		return CLOSE;
	connection->worker->counters.upgrades += connection_establish(connection, origin);
	return 0;
}

/* Load balancers ask the port that they send players to. */
static int respond_to_http(struct websocket *websocket, const char *path)
{
	const struct gateway_worker *worker = websocket->connection.worker;
	if (strcmp(path, "/healthz") != 0)
		return refuse_request(websocket, CLOSE_no_upgrade,
				      "This is a tickrelay gateway. It takes WebSockets.\n");
	http_respond_health(websocket->stream,
			    gateway_state(worker->gateway, worker->targets.count));
	return CLOSE;
}

static int say_why(struct websocket *websocket)
{
	const struct close_notice *notice = &CLOSE_NOTICES[websocket->connection.reason];
	if (notice->code)
		lws_close_reason(websocket->stream, notice->code, (uint8_t *)notice->text,
				 strlen(notice->text));
	return CLOSE;
}

static int receive(struct websocket *websocket, const void *bytes, size_t size)
{
	struct connection *connection = &websocket->connection;
	if (connection->closing)
		return 0;
	if (!lws_frame_is_binary(websocket->stream))
		connection_end(connection, CLOSE_text);
	if (size > sizeof websocket->message - websocket->message_size)
		connection_end(connection, CLOSE_oversized);
	if (!forward_admit(connection))
		return say_why(websocket);

	if (size)
		memcpy(websocket->message + websocket->message_size, bytes, size);
	websocket->message_size += size;
	if (lws_is_final_fragment(websocket->stream)) {
		forward_up(connection, (struct bytes){websocket->message, websocket->message_size});
		websocket->message_size = 0;
	}
	return 0;
}

static void set_up_tls(SSL_CTX *tls, struct gateway_worker *worker)
{
	SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
	SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
	/* Clients resume by session tickets, which take no memory here. */
	SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_cert_cb(tls, certificate_choose, worker->gateway);
}

static int on_event(struct lws *stream, enum lws_callback_reasons event, void *user, void *in,
		    size_t size)
{
	if (event == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS)
		set_up_tls(user, http_context_of(stream));
	struct websocket *websocket = stream ? lws_get_opaque_user_data(stream) : NULL;
	if (!websocket)
		return 0;
	switch (event) {
	case LWS_CALLBACK_HTTP:
		return respond_to_http(websocket, in);
	case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
		return check_upgrade(websocket, in);
	case LWS_CALLBACK_ESTABLISHED:
		websocket->is_established = true;
		return websocket->connection.closing ? say_why(websocket) : 0;
	case LWS_CALLBACK_RECEIVE:
		return receive(websocket, in, size);
	case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
	case LWS_CALLBACK_CLOSED:
		connection_end(&websocket->connection, CLOSE_peer);
		return 0;
	case LWS_CALLBACK_WSI_DESTROY:
		websocket_free(websocket);
		return 0;
	default:
		return 0;
	}
}

/*
 * Waiting for a "writeable" callback would cost a queue, a turn of the loop and several system
 * calls. libwebsockets keeps what the kernel does not take, and no more is written until that has
 * gone, so it holds one message at most.
 */
static bool send_message(struct connection *connection, uint8_t *message, size_t size)
{
	struct websocket *websocket = (struct websocket *)connection;
	if (!websocket->is_established || lws_partial_buffered(websocket->stream))
		return false;
	if (lws_write(websocket->stream, message, size, LWS_WRITE_BINARY) < 0)
		connection_end(connection, CLOSE_peer);
	return !connection->closing;
}

/* Whoever waits for the socket sees a hang-up. */
static void hang_up(struct connection *connection)
{
	shutdown(((struct websocket *)connection)->socket, SHUT_RDWR);
}

static void send_close(struct connection *connection)
{
	struct websocket *websocket = (struct websocket *)connection;
	if (!websocket->is_established)
		return;
	say_why(websocket);
	lws_set_timeout(websocket->stream, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
}

const struct carrier WEBSOCKET = {send_message, send_close, hang_up};

void websocket_adopt(struct websocket *websocket, bool speaks_tls)
{
	struct gateway_worker *worker = websocket->connection.worker;
	struct lws_vhost *host =
		speaks_tls && worker->tls_host ? worker->tls_host : worker->clear_host;
	/* It closes the socket if it fails. */
	websocket->stream = lws_adopt_socket_vhost(host, websocket->socket);
	if (websocket->stream)
		lws_set_opaque_user_data(websocket->stream, websocket);
	else
		websocket_free(websocket);
}

void websocket_free(struct websocket *websocket)
{
	connection_finish(&websocket->connection);
	free(websocket);
}

bool websocket_start(struct gateway_worker *worker, struct error *error)
{
	static const struct lws_protocols PROTOCOLS[] = {
		{.name = GATEWAY_SUBPROTOCOL,
		 .callback = on_event,
		 .rx_buffer_size = GATEWAY_MESSAGE_BYTES_MAX,
		 .tx_packet_size = LWS_PRE + GATEWAY_MESSAGE_BYTES_MAX},
		{0},
	};
	/* Later than connections_sweep(), which counts why. */
	unsigned timeout_s = worker->config->gateway.handshake_s + 2;
	struct lws_context_creation_info wanted = {
		.user = worker,
		.protocols = PROTOCOLS,
		.alpn = "http/1.1",
		.max_http_header_data = HEADER_BYTES_MAX,
		.timeout_secs = timeout_s,
		.timeout_secs_ah_idle = timeout_s,
	};
	worker->clear_host = http_host_new(&worker->loop, wanted, error);
	if (!worker->clear_host || !*worker->config->gateway.cert_file)
		return worker->clear_host;
	wanted.options =
		LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT | LWS_SERVER_OPTION_CREATE_VHOST_SSL_CTX;
	return (worker->tls_host = http_host_new(&worker->loop, wanted, error));
}
