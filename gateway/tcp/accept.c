#include "gateway/tcp/accept.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/tcp/proxy.h"
#include "gateway/tcp/websocket.h"

enum { TLS_HANDSHAKE = 22 };

/* It lets go of the socket before libwebsockets takes it. */
struct pending_socket {
	uv_poll_t readable;
	struct websocket *websocket;
	bool awaits_header;
};

static void drop(struct websocket *websocket)
{
	close(websocket->socket);
	websocket_free(websocket);
}

static void free_pending(uv_handle_t *readable)
{
	free(readable);
}

/* The protocol has a proxy send its header in one segment. */
static bool take_header(struct websocket *websocket, uint8_t *bytes, size_t size)
{
	struct connection *connection = &websocket->connection;
	struct address client = connection->client;
	size_t header_size = proxy_read_header((struct bytes){bytes, size}, &client);
	if (header_size && recv(websocket->socket, bytes, header_size, 0) > 0)
		return connection_identify(connection, &client);
	connection_refuse(connection, CLOSE_proxy_header, "");
	return false;
}

static void on_readable(uv_poll_t *readable, int status, int events)
{
	struct pending_socket *pending = (struct pending_socket *)readable;
	struct websocket *websocket = pending->websocket;
	uint8_t bytes[PROXY_HEADER_BYTES_MAX];
	(void)events;
	ssize_t size = recv(websocket->socket, bytes, sizeof bytes, MSG_PEEK);
	if (size < 0 && errno == EAGAIN && !status)
		return;
	bool is_good = size > 0 && !websocket->connection.closing;
	if (is_good && pending->awaits_header) {
		pending->awaits_header = false;
		if ((is_good = take_header(websocket, bytes, (size_t)size)))
			return;
	}
	uv_close((uv_handle_t *)readable, free_pending);
	if (is_good)
		websocket_adopt(websocket, bytes[0] == TLS_HANDSHAKE);
	else
		drop(websocket);
}

static void await_first_bytes(struct websocket *websocket, bool awaits_header)
{
	struct pending_socket *pending = malloc(sizeof *pending);
	if (!pending || uv_poll_init(&websocket->connection.worker->loop, &pending->readable,
				     websocket->socket) != 0) {
		free(pending);
		connection_end(&websocket->connection, CLOSE_no_resources);
		drop(websocket);
		return;
	}
	pending->websocket = websocket;
	pending->awaits_header = awaits_header;
	uv_poll_start(&pending->readable, UV_READABLE, on_readable);
}

void accept_client(void *context, int socket, const struct address *peer)
{
	struct gateway_worker *worker = context;
	const struct config *config = worker->config;
	bool is_proxy = proxy_is_trusted(&config->gateway.trusted_proxies, peer);
	struct websocket *websocket = malloc(sizeof *websocket);
	if (!websocket) {
		worker->counters.closes[CLOSE_no_resources]++;
		close(socket);
		return;
	}
	*websocket = (struct websocket){
		.socket = socket, .is_forwarded = is_proxy && !config->gateway.proxy_protocol};
	if (!connection_start(&websocket->connection, worker, &WEBSOCKET, peer, is_proxy)) {
		drop(websocket);
		return;
	}
	socket_set(socket, IPPROTO_TCP, TCP_NODELAY, true);
	socket_set(socket, SOL_SOCKET, SO_SNDBUF, (int)config->gateway.buffer_kb * 1024);
	socket_set(socket, SOL_SOCKET, SO_RCVBUF, (int)config->gateway.buffer_kb * 1024);
	await_first_bytes(websocket, is_proxy && config->gateway.proxy_protocol);
}
