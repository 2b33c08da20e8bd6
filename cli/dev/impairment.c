#include "cli/dev/impairment.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/socket_name.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "protocol/bundle.h"

/* Beyond these, the client that has been silent longest is forgotten, and datagrams are dropped. */
enum { CLIENTS_MAX = 512, DELAYED_MAX = 32768 };

/* Each has a socket of its own towards the relay, by which its answers are known. */
struct client {
	struct proxy *proxy;
	struct address address;
	struct event *readable; /* NULL if the entry is unused */
	uint64_t heard_ms;
};

struct proxy {
	struct event_base *loop;
	struct impairment impairment;
	struct address relay;
	int socket;
	unsigned delayed_count;
	struct client clients[CLIENTS_MAX];
};

struct delayed {
	struct proxy *proxy;
	struct address client;
	bool is_for_relay;
	size_t size;
	uint8_t data[BUNDLE_BYTES_MAX];
};

static void on_readable(evutil_socket_t socket, short what, void *context);

static struct client *client_at(struct proxy *proxy, const struct address *address)
{
	struct client *oldest = proxy->clients;
	for (struct client *client = oldest; client < proxy->clients + CLIENTS_MAX; client++) {
		if (client->readable && memcmp(&client->address, address, sizeof *address) == 0)
			return client;
		if (client->heard_ms < oldest->heard_ms)
			oldest = client;
	}
	if (oldest->readable) {
		close(event_get_fd(oldest->readable));
		event_free(oldest->readable);
	}
	*oldest = (struct client){proxy, .address = *address};
	union socket_name relay;
	socklen_t size = socket_name_from_address(&relay, &proxy->relay);
	int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (descriptor < 0)
		return NULL;
	if (connect(descriptor, &relay.any, size) != 0) {
		close(descriptor);
		return NULL;
	}
	oldest->readable =
		must(event_new(proxy->loop, descriptor, EV_READ | EV_PERSIST, on_readable, oldest));
	event_add(oldest->readable, NULL);
	return oldest;
}

static void deliver(evutil_socket_t unused, short what, void *context)
{
	struct delayed *datagram = context;
	struct proxy *proxy = datagram->proxy;
	(void)unused, (void)what;
	if (datagram->is_for_relay) {
		struct client *client = client_at(proxy, &datagram->client);
		if (client) {
			client->heard_ms = monotonic_ms();
			send(event_get_fd(client->readable), datagram->data, datagram->size, 0);
		}
	} else {
		union socket_name to;
		socklen_t size = socket_name_from_address(&to, &datagram->client);
		sendto(proxy->socket, datagram->data, datagram->size, 0, &to.any, size);
	}
	proxy->delayed_count--;
	free(datagram);
}

/* `client` is whose socket it is, or NULL for the public one. */
static void receive(struct proxy *proxy, int socket, const struct client *client)
{
	const struct impairment *impairment = &proxy->impairment;
	struct delayed *datagram = must(malloc(sizeof *datagram));
	union socket_name from = {0};
	ssize_t size = recvfrom(socket, datagram->data, sizeof datagram->data, 0, &from.any,
				&(socklen_t){sizeof from});
	if (size <= 0 || proxy->delayed_count == DELAYED_MAX ||
	    randombytes_uniform(100) < impairment->loss_percent) {
		free(datagram);
		return;
	}
	datagram->proxy = proxy;
	datagram->client = client ? client->address : socket_name_to_address(&from);
	datagram->is_for_relay = !client;
	datagram->size = (size_t)size;
	uint32_t delay_us = impairment->lag_ms * US_PER_MS / 2 +
			    randombytes_uniform(impairment->jitter_ms * US_PER_MS);
	proxy->delayed_count++;
	event_base_once(proxy->loop, -1, EV_TIMEOUT, deliver, datagram,
			&(struct timeval){delay_us / US_PER_S, delay_us % US_PER_S});
}

static void on_readable(evutil_socket_t socket, short what, void *context)
{
	struct client *client = context;
	(void)what;
	receive(client->proxy, socket, client);
}

static void on_public_readable(evutil_socket_t socket, short what, void *proxy)
{
	(void)what;
	receive(proxy, socket, NULL);
}

bool impairment_start(struct event_base *loop, const struct impairment *impairment,
		      struct address public, struct address relay, struct error *error)
{
	union socket_name name;
	char text[ADDRESS_TEXT_BYTES];
	socklen_t size = socket_name_from_address(&name, &public);
	int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (descriptor < 0 || bind(descriptor, &name.any, size) != 0)
		return fail(error, "cannot listen on %s: %s", address_format(&public, text),
			    strerror(errno));
	struct proxy *proxy = allocate_zeroed(sizeof *proxy);
	*proxy = (struct proxy){loop, *impairment, relay, .socket = descriptor};
	event_add(
		must(event_new(loop, descriptor, EV_READ | EV_PERSIST, on_public_readable, proxy)),
		NULL);
	return true;
}
