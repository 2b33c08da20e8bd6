#include "control/redis/connector.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "control/base/clock.h"
#include "control/base/memory.h"

enum { ADDRESSES_MAX = 8 };

struct resolved_addresses {
	int failure; /* of getaddrinfo() */
	unsigned count;
	struct sockaddr_storage addresses[ADDRESSES_MAX];
	socklen_t sizes[ADDRESSES_MAX];
};

/* Belongs to its thread, which may outlive the connector. */
struct lookup {
	struct redis_server server;
	int socket;
};

struct connector {
	struct event_base *loop;
	connector_ended *ended;
	void *context;
	struct resolved_addresses found;
	unsigned tried;
	int last_errno;
	int socket; /* to the lookup, then to the server; or -1 */
	struct event *wait;
};

static void find_addresses(struct resolved_addresses *found, const struct redis_server *server,
			   int flags)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = flags}, *list;
	char port[8];

	format_into(port, sizeof port, "%u", server->port);
	found->failure = getaddrinfo(server->host, port, &hints, &list);
	if (found->failure)
		return;
	for (struct addrinfo *at = list; at && found->count < ADDRESSES_MAX; at = at->ai_next) {
		memcpy(&found->addresses[found->count], at->ai_addr, at->ai_addrlen);
		found->sizes[found->count++] = at->ai_addrlen;
	}
	freeaddrinfo(list);
}

static void find_path(struct resolved_addresses *found, const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	format_into(address.sun_path, sizeof address.sun_path, "%s", path);
	memcpy(&found->addresses[0], &address, sizeof address);
	found->sizes[found->count++] = sizeof address;
}

/* Only the C library finds a name as the machine's other programs do, and it blocks. */
static void *look_up(void *context)
{
	struct lookup *lookup = context;
	struct resolved_addresses found = {0};
	find_addresses(&found, &lookup->server, 0);
	send(lookup->socket, &found, sizeof found, MSG_NOSIGNAL);
	close(lookup->socket);
	free(lookup);
	return NULL;
}

static void close_socket(struct connector *connector)
{
	event_del(connector->wait);
	if (connector->socket >= 0)
		close(connector->socket);
	connector->socket = -1;
}

void connector_cancel(struct connector *connector)
{
	close_socket(connector);
	event_free(connector->wait);
	free(connector);
}

static void end(struct connector *connector, const char *cause)
{
	struct connector last = *connector;
	event_free(connector->wait);
	free(connector);
	last.ended(last.context, last.socket, cause);
}

static void give_up(struct connector *connector)
{
	struct error cause;
	if (connector->last_errno)
		fail(&cause, "cannot connect (%s); start Redis, or check the url",
		     strerror(connector->last_errno));
	else
		fail(&cause, "the host's name has no address (%s); check the url",
		     gai_strerror(connector->found.failure));
	end(connector, cause.text);
}

static void on_connected(evutil_socket_t socket, short what, void *context);

static void connect_to_next(struct connector *connector)
{
	while (close_socket(connector), connector->tried < connector->found.count) {
		struct sockaddr *address =
			(struct sockaddr *)&connector->found.addresses[connector->tried];
		socklen_t size = connector->found.sizes[connector->tried++];

		connector->socket =
			socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (connector->socket >= 0 &&
		    (connect(connector->socket, address, size) == 0 || errno == EINPROGRESS)) {
			event_assign(connector->wait, connector->loop, connector->socket, EV_WRITE,
				     on_connected, connector);
			timer_set(connector->wait, REDIS_SILENCE_MS);
			return;
		}
		connector->last_errno = errno;
	}
	give_up(connector);
}

static void on_connected(evutil_socket_t socket, short what, void *context)
{
	struct connector *connector = context;
	int on = 1;

	connector->last_errno = ETIMEDOUT;
	if (what & EV_WRITE)
		getsockopt(socket, SOL_SOCKET, SO_ERROR, &connector->last_errno,
			   &(socklen_t){sizeof connector->last_errno});
	if (connector->last_errno) {
		connect_to_next(connector);
		return;
	}
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	end(connector, NULL);
}

static void on_found(evutil_socket_t socket, short what, void *context)
{
	struct connector *connector = context;
	if (what & EV_READ && recv(socket, &connector->found, sizeof connector->found, 0) < 0)
		connector->last_errno = errno;
	connect_to_next(connector);
}

/* Returns an errno. The resolver's own timeouts end a lookup that gets no answer. */
static int start_lookup(struct connector *connector, const struct redis_server *server)
{
	int ends[2];
	pthread_t thread;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return errno;
	struct lookup *lookup = allocate_zeroed(sizeof *lookup);
	*lookup = (struct lookup){*server, ends[1]};
	connector->socket = ends[0];
	int failure = pthread_create(&thread, NULL, look_up, lookup);
	if (failure) {
		close(ends[1]);
		free(lookup);
		return failure;
	}
	pthread_detach(thread);
	event_assign(connector->wait, connector->loop, connector->socket, EV_READ, on_found,
		     connector);
	event_add(connector->wait, NULL);
	return 0;
}

struct connector *connector_start(struct event_base *loop, const struct redis_server *server,
				  connector_ended *ended, void *context)
{
	struct connector *connector = allocate_zeroed(sizeof *connector);
	*connector =
		(struct connector){.loop = loop, .ended = ended, .context = context, .socket = -1};
	connector->wait = must(evtimer_new(loop, on_found, connector));

	if (server->port)
		find_addresses(&connector->found, server, AI_NUMERICHOST);
	else
		find_path(&connector->found, server->host);
	if (!connector->found.count)
		connector->last_errno = start_lookup(connector, server);
	if (connector->found.count || connector->last_errno)
		timer_set(connector->wait, 0);
	return connector;
}
