#include "gateway/tcp/listener.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#include "common/log.h"
#include "gateway/core/sockets.h"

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
		listener->accepted(listener->context, socket, &peer);
	}
}

bool listener_start(struct listener *listener, uv_loop_t *loop, const struct config *config,
		    struct error *error)
{
	assert(listener->address && listener->accepted);
	char shown[ADDRESS_TEXT_BYTES];
	address_format(listener->address, shown);
	listener->socket =
		socket_open_shared(SOCK_STREAM, listener->address, !listener->shares_port);
	if (listener->socket < 0 || uv_poll_init(loop, &listener->readable, listener->socket) != 0)
		return config_fail(config, listener->setting, error,
				   "cannot listen on %s: %s; stop what does, or choose another",
				   shown, strerror(errno));
	uv_timer_init(loop, &listener->backoff);
	listener->readable.data = listener->backoff.data = listener;
	uv_poll_start(&listener->readable, UV_READABLE, on_readable);
	return true;
}
