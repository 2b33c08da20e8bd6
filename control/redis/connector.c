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

struct findings {
	int failure; /* of getaddrinfo() */
	unsigned count;
	struct sockaddr_storage addresses[ADDRESSES_MAX];
	socklen_t sizes[ADDRESSES_MAX];
};

/* Belongs to its thread, which may outlive the dial. */
struct lookup {
	struct redis_server server;
	int socket;
};

struct dial {
	struct event_base *loop;
	dial_ended *ended;
	void *context;
	struct findings found;
	unsigned tried;
	int last_errno;
	int socket; /* to the lookup, then to the server; or -1 */
	struct event *wait;
};

static void find_addresses(struct findings *found, const struct redis_server *server, int flags)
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

static void find_path(struct findings *found, const char *path)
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
	struct findings found = {0};
	find_addresses(&found, &lookup->server, 0);
	send(lookup->socket, &found, sizeof found, MSG_NOSIGNAL);
	close(lookup->socket);
	free(lookup);
	return NULL;
}

static void close_socket(struct dial *dial)
{
	event_del(dial->wait);
	if (dial->socket >= 0)
		close(dial->socket);
	dial->socket = -1;
}

void dial_cancel(struct dial *dial)
{
	close_socket(dial);
	event_free(dial->wait);
	free(dial);
}

static void end(struct dial *dial, const char *cause)
{
	struct dial last = *dial;
	event_free(dial->wait);
	free(dial);
	last.ended(last.context, last.socket, cause);
}

static void give_up(struct dial *dial)
{
	struct error cause;
	if (dial->last_errno)
		fail(&cause, "cannot connect (%s); start Redis, or check the url",
		     strerror(dial->last_errno));
	else
		fail(&cause, "the host's name has no address (%s); check the url",
		     gai_strerror(dial->found.failure));
	end(dial, cause.text);
}

static void on_connected(evutil_socket_t socket, short what, void *context);

static void connect_to_next(struct dial *dial)
{
	while (close_socket(dial), dial->tried < dial->found.count) {
		struct sockaddr *address = (struct sockaddr *)&dial->found.addresses[dial->tried];
		socklen_t size = dial->found.sizes[dial->tried++];

		dial->socket =
			socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (dial->socket >= 0 &&
		    (connect(dial->socket, address, size) == 0 || errno == EINPROGRESS)) {
			event_assign(dial->wait, dial->loop, dial->socket, EV_WRITE, on_connected,
				     dial);
			timer_set(dial->wait, REDIS_SILENCE_MS);
			return;
		}
		dial->last_errno = errno;
	}
	give_up(dial);
}

static void on_connected(evutil_socket_t socket, short what, void *context)
{
	struct dial *dial = context;
	int on = 1;

	dial->last_errno = ETIMEDOUT;
	if (what & EV_WRITE)
		getsockopt(socket, SOL_SOCKET, SO_ERROR, &dial->last_errno,
			   &(socklen_t){sizeof dial->last_errno});
	if (dial->last_errno) {
		connect_to_next(dial);
		return;
	}
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	end(dial, NULL);
}

static void on_found(evutil_socket_t socket, short what, void *context)
{
	struct dial *dial = context;
	if (what & EV_READ && recv(socket, &dial->found, sizeof dial->found, 0) < 0)
		dial->last_errno = errno;
	connect_to_next(dial);
}

/* Returns an errno. The resolver's own timeouts end a lookup that gets no answer. */
static int start_lookup(struct dial *dial, const struct redis_server *server)
{
	int ends[2];
	pthread_t thread;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return errno;
	struct lookup *lookup = allocate_zeroed(sizeof *lookup);
	*lookup = (struct lookup){*server, ends[1]};
	dial->socket = ends[0];
	int failure = pthread_create(&thread, NULL, look_up, lookup);
	if (failure) {
		close(ends[1]);
		free(lookup);
		return failure;
	}
	pthread_detach(thread);
	event_assign(dial->wait, dial->loop, dial->socket, EV_READ, on_found, dial);
	event_add(dial->wait, NULL);
	return 0;
}

struct dial *dial_start(struct event_base *loop, const struct redis_server *server,
			dial_ended *ended, void *context)
{
	struct dial *dial = allocate_zeroed(sizeof *dial);
	*dial = (struct dial){.loop = loop, .ended = ended, .context = context, .socket = -1};
	dial->wait = must(evtimer_new(loop, on_found, dial));

	if (server->port)
		find_addresses(&dial->found, server, AI_NUMERICHOST);
	else
		find_path(&dial->found, server->host);
	if (!dial->found.count)
		dial->last_errno = start_lookup(dial, server);
	if (dial->found.count || dial->last_errno)
		timer_set(dial->wait, 0);
	return dial;
}
