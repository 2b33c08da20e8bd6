#include "gateway/listener.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#include "common/log.h"
#include "gateway/sockets.h"

/* Few at a turn, so that many handshakes do not hold up the players' datagrams. */
enum { ACCEPTS_PER_TURN = 4, BACKOFF_MS = 1000 };

static void on_readable(uv_poll_t *readable, int status, int events);

static void on_backoff_over(uv_timer_t *backoff)
{
	struct listener *listener = backoff->data;
	uv_poll_start(&listener->readable, UV_READABLE, on_readable);
}

/* The socket stays readable while the kernel is short of something, and the loop would spin. */
static void back_off_if_exhausted(struct listener *listener)
{
	if (errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM)
		return;
	log_warning("cannot accept a connection: %s", strerror(errno));
	uv_poll_stop(&listener->readable);
	uv_timer_start(&listener->backoff, on_backoff_over, BACKOFF_MS, 0);
}

static void on_readable(uv_poll_t *readable, int status, int events)
{
	struct listener *listener = readable->data;
	(void)status, (void)events;
	for (unsigned i = 0; i < ACCEPTS_PER_TURN; i++) {
		union socket_name name = {0};
		socklen_t size = sizeof name;
		int socket =
			accept4(listener->socket, &name.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (socket < 0) {
			back_off_if_exhausted(listener);
			return;
		}
		struct address peer = socket_name_to_address(&name);
		listener->accepted(listener->gateway, socket, &peer);
	}
}

static bool open_port(struct listener *listener)
{
	listener->socket = socket_open(SOCK_STREAM);
	if (listener->socket < 0)
		return false;
	union socket_name name = socket_name_of(listener->address);
	socket_set(listener->socket, SOL_SOCKET, SO_REUSEADDR, true);
	return bind(listener->socket, &name.any, sizeof name) == 0 &&
	       listen(listener->socket, SOMAXCONN) == 0;
}

bool listener_start(struct listener *listener, struct gateway *gateway, struct error *error)
{
	assert(listener->address && listener->accepted);
	char shown[ADDRESS_TEXT_BYTES];
	address_format(listener->address, shown);
	if (!open_port(listener) ||
	    uv_poll_init(&gateway->loop, &listener->readable, listener->socket) != 0)
		return config_fail(&gateway->config, listener->setting, error,
				   "cannot listen on %s: %s; stop what does, or choose another",
				   shown, strerror(errno));
	listener->gateway = gateway;
	uv_timer_init(&gateway->loop, &listener->backoff);
	listener->readable.data = listener->backoff.data = listener;
	uv_poll_start(&listener->readable, UV_READABLE, on_readable);
	return true;
}
