#include "gateway/connection.h"

#include <assert.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/admission.h"
#include "gateway/forward.h"
#include "gateway/sockets.h"

/* For the client to take a close frame and answer it. */
enum { CLOSE_MS = 500 };

static const struct close_frame {
	enum lws_close_status code;
	const char *text;
} CLOSE_FRAMES[CLOSE_REASON_COUNT] = {
	[CLOSE_text] = {LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE, "messages must be binary"},
	[CLOSE_oversized] = {LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE, "the message is too long"},
	[CLOSE_flood] = {LWS_CLOSE_STATUS_POLICY_VIOLATION, "too many messages"},
	[CLOSE_idle] = {LWS_CLOSE_STATUS_NORMAL, "idle"},
	[CLOSE_stopping] = {LWS_CLOSE_STATUS_GOINGAWAY, "the gateway is stopping"},
};

static void set_deadline(struct connection *connection, uint64_t in_ms)
{
	connection->deadline_ms = uv_now(&connection->gateway->loop) + in_ms;
}

void connection_accept(struct gateway *gateway, int socket, const struct address *peer)
{
	enum close_reason refusal = CLOSE_no_resources;
	struct network *network = admission_enter(gateway, peer, &refusal);
	struct connection *connection = network ? malloc(sizeof *connection) : NULL;
	if (!connection) {
		if (network)
			admission_leave(gateway, network);
		gateway->counters.closes[refusal]++;
		close(socket);
		return;
	}
	*connection = (struct connection){.gateway = gateway,
					  .network = network,
					  .tcp = socket,
					  .udp = -1,
					  .reason = CLOSE_no_upgrade};
	LIST_INSERT_HEAD(&gateway->connections, connection, link);
	set_deadline(connection, (uint64_t)gateway->config.gateway.handshake_s * MS_PER_S);
	socket_set(socket, IPPROTO_TCP, TCP_NODELAY, true);
	socket_set(socket, SOL_SOCKET, SO_SNDBUF, (int)gateway->config.gateway.buffer_kb * 1024);
	socket_set(socket, SOL_SOCKET, SO_RCVBUF, (int)gateway->config.gateway.buffer_kb * 1024);

	/* It closes the socket if it fails, as when what has come so far is not TLS. */
	connection->stream = lws_adopt_socket_vhost(gateway->websocket_host, socket);
	if (connection->stream)
		lws_set_opaque_user_data(connection->stream, connection);
	else
		connection_release(connection);
}

static void on_udp_readable(uv_poll_t *readable, int status, int events)
{
	(void)status, (void)events;
	forward_down(readable->data);
}

int connection_upgrade(struct connection *connection)
{
	assert(connection->udp < 0);
	struct gateway *gateway = connection->gateway;
	int udp = socket_open(SOCK_DGRAM);
	if (udp < 0)
		return connection_end(connection, CLOSE_no_resources);
	if (uv_poll_init(&gateway->loop, &connection->udp_readable, udp) != 0) {
		close(udp);
		return connection_end(connection, CLOSE_no_resources);
	}
	connection->udp = udp;
	connection->udp_readable.data = connection;
	uv_poll_start(&connection->udp_readable, UV_READABLE, on_udp_readable);
	connection->reason = CLOSE_peer;
	connection_keep_alive(connection);
	gateway->counters.upgrades++;
	return 0;
}

void connection_keep_alive(struct connection *connection)
{
	set_deadline(connection, (uint64_t)connection->gateway->config.gateway.idle_s * MS_PER_S);
}

int connection_end(struct connection *connection, enum close_reason reason)
{
	assert(reason < CLOSE_REASON_COUNT);
	const struct close_frame *close_frame = &CLOSE_FRAMES[reason];
	if (connection->closing)
		return -1;
	connection->closing = true;
	connection->reason = reason;
	set_deadline(connection, CLOSE_MS);
	if (connection->udp >= 0 && close_frame->code)
		lws_close_reason(connection->stream, close_frame->code,
				 (uint8_t *)close_frame->text, strlen(close_frame->text));
	return -1;
}

static void on_udp_closed(uv_handle_t *readable)
{
	free(readable->data);
}

void connection_release(struct connection *connection)
{
	connection->gateway->counters.closes[connection->reason]++;
	admission_leave(connection->gateway, connection->network);
	LIST_REMOVE(connection, link);
	if (connection->udp < 0) {
		free(connection);
		return;
	}
	uv_close((uv_handle_t *)&connection->udp_readable, on_udp_closed);
	close(connection->udp);
}

static void expire(struct connection *connection)
{
	bool is_websocket = connection->udp >= 0,
	     can_send_close = is_websocket && !connection->closing;
	enum close_reason overdue = is_websocket ? CLOSE_idle : CLOSE_handshake_timeout;

	connection_end(connection, connection->gateway->stopping ? CLOSE_stopping : overdue);
	if (can_send_close)
		lws_set_timeout(connection->stream, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
	else /* libwebsockets sees a hang-up, whatever it was waiting for. */
		shutdown(connection->tcp, SHUT_RDWR);
}

void connections_sweep(struct gateway *gateway)
{
	uint64_t now_ms = uv_now(&gateway->loop);
	for (struct connection *at = LIST_FIRST(&gateway->connections), *next; at; at = next) {
		next = LIST_NEXT(at, link);
		if (now_ms >= at->deadline_ms || (gateway->stopping && !at->closing))
			expire(at);
	}
}
