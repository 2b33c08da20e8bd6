#include "gateway/websocket.h"

#include <string.h>

#include "gateway/admission.h"
#include "gateway/certificate.h"
#include "gateway/forward.h"
#include "gateway/http.h"
#include "gateway/status.h"

/* A browser sends along all of the domain's cookies. This is held only during the handshake. */
enum { HEADER_BYTES_MAX = 16384 };

static bool offers_subprotocol(struct lws *stream)
{
	char offered[CONFIG_TEXT_BYTES], *rest = offered;
	if (lws_hdr_copy(stream, offered, sizeof offered, WSI_TOKEN_PROTOCOL) <= 0)
		return false;
	for (const char *name; (name = strsep(&rest, ", \t"));)
		if (strcmp(name, SUBPROTOCOL) == 0)
			return true;
	return false;
}

/* Only browsers can be held to an origin. Other clients send none, or any that they like. */
static bool has_allowed_origin(struct lws *stream, const struct origin_list *origins)
{
	char origin[CONFIG_TEXT_BYTES] = "";
	return lws_hdr_copy(stream, origin, sizeof origin, WSI_TOKEN_ORIGIN) == 0 ||
	       admission_allows_origin(origins, origin);
}

static int check_upgrade(struct connection *connection, const char *upgrade)
{
	struct lws *stream = connection->stream;
	if (strcasecmp(upgrade, "websocket") != 0 || !offers_subprotocol(stream)) {
		http_respond(stream, "400 Bad Request", "text/plain",
			     "Ask for a WebSocket with the subprotocol " SUBPROTOCOL ".\n");
		return connection_end(connection, CLOSE_subprotocol);
	}
	if (!has_allowed_origin(stream, &connection->gateway->config.gateway.origins)) {
		http_respond(stream, "403 Forbidden", "text/plain",
			     "This page's origin is not in [gateway] origins.\n");
		return connection_end(connection, CLOSE_origin);
	}
	return 0;
}

/* Load balancers ask the port that they send players to. */
static int respond_to_http(struct lws *stream, const char *path)
{
	if (strcmp(path, "/healthz") == 0)
		status_respond_health(stream);
	else
		http_respond(stream, "400 Bad Request", "text/plain",
			     "This is a tickrelay gateway. It takes WebSockets.\n");
	return -1;
}

static int on_event(struct lws *stream, enum lws_callback_reasons event, void *user, void *in,
		    size_t size)
{
	switch (event) {
	case LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS:
		gateway_of(stream)->tls = user;
		return 0;
	case LWS_CALLBACK_HTTP:
		return respond_to_http(stream, in);
	case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
		return check_upgrade(lws_get_opaque_user_data(stream), in);
	case LWS_CALLBACK_ESTABLISHED:
		return connection_upgrade(lws_get_opaque_user_data(stream));
	case LWS_CALLBACK_RECEIVE:
		return forward_up(lws_get_opaque_user_data(stream), in, size);
	case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
	case LWS_CALLBACK_CLOSED:
		connection_end(lws_get_opaque_user_data(stream), CLOSE_peer);
		return 0;
	case LWS_CALLBACK_WSI_DESTROY:
		if (lws_get_opaque_user_data(stream))
			connection_release(lws_get_opaque_user_data(stream));
		return 0;
	default:
		return 0;
	}
}

static const struct lws_protocols PROTOCOLS[] = {
	{.name = SUBPROTOCOL,
	 .callback = on_event,
	 .rx_buffer_size = MESSAGE_BYTES_MAX,
	 .tx_packet_size = LWS_PRE + MESSAGE_BYTES_MAX},
	{0},
};

static bool set_up_tls(struct gateway *gateway, struct error *error)
{
	if (!gateway->tls)
		return fail(error, "libwebsockets did not set up TLS");
	SSL_CTX_set_min_proto_version(gateway->tls, TLS1_2_VERSION);
	SSL_CTX_set_options(gateway->tls, SSL_OP_NO_RENEGOTIATION);
	/* Clients resume by session tickets, which take no memory here. */
	SSL_CTX_set_session_cache_mode(gateway->tls, SSL_SESS_CACHE_OFF);
	return certificate_load(gateway->tls, &gateway->config, error);
}

bool websocket_start(struct gateway *gateway, struct error *error)
{
	bool has_tls = *gateway->config.gateway.cert_file;
	/* Later than connections_sweep(), which counts why. */
	unsigned timeout_s = gateway->config.gateway.handshake_s + 2;
	struct lws_context_creation_info wanted = {
		.options = has_tls ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
					     LWS_SERVER_OPTION_CREATE_VHOST_SSL_CTX
				   : 0,
		.protocols = PROTOCOLS,
		.alpn = "http/1.1",
		.max_http_header_data = HEADER_BYTES_MAX,
		.timeout_secs = timeout_s,
		.timeout_secs_ah_idle = timeout_s,
	};

	gateway->websocket_host = http_host_new(gateway, wanted, error);
	return gateway->websocket_host && (!has_tls || set_up_tls(gateway, error));
}
