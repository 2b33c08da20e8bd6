#include "control/fleet/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/dns.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/un.h>

#include "control/basics.h"

struct waiter {
	redis_replied *replied;
	void *context;
	STAILQ_ENTRY(waiter) link;
};

struct connection {
	struct event_base *loop;
	const struct redis_url *url;
	connection_failed *failed;
	void *context;
	struct evdns_base *resolver;
	int family; /* to try for a host name; it changes when a connect fails */
	bool connected;
	struct bufferevent *socket;
	redisReader *parser;
	struct event *silence;
	STAILQ_HEAD(, waiter) waiters;
};

static void fail_connection(struct connection *connection, const char *cause)
{
	if (!connection->connected)
		connection->family = connection->family == AF_INET ? AF_INET6 : AF_INET;
	connection->failed(connection->context, cause);
	connection_close(connection);
}

static void answer_next(struct connection *connection, const redisReply *reply)
{
	struct waiter *waiter = STAILQ_FIRST(&connection->waiters);
	STAILQ_REMOVE_HEAD(&connection->waiters, link);
	if (STAILQ_EMPTY(&connection->waiters))
		evtimer_del(connection->silence);
	if (waiter->replied)
		waiter->replied(waiter->context, reply);
	free(waiter);
}

void connection_close(struct connection *connection)
{
	if (!connection->socket)
		return;
	bufferevent_free(connection->socket);
	redisReaderFree(connection->parser);
	connection->socket = NULL;
	connection->connected = false;
	while (!STAILQ_EMPTY(&connection->waiters))
		answer_next(connection, NULL);
}

static bool take_reply(struct connection *connection)
{
	redisReply *reply = NULL;
	if (redisReaderGetReply(connection->parser, (void **)&reply) != REDIS_OK) {
		fail_connection(connection, "the answer is not Redis's; check the host and port");
		return false;
	}
	if (!reply)
		return false;
	if (reply->type == REDIS_REPLY_ERROR)
		fail_connection(connection, reply->str);
	else if (!STAILQ_EMPTY(&connection->waiters))
		answer_next(connection, reply);
	freeReplyObject(reply);
	return connection->socket != NULL;
}

static void on_readable(struct bufferevent *socket, void *context)
{
	struct connection *connection = context;
	struct evbuffer *input = bufferevent_get_input(socket);
	size_t size = evbuffer_get_length(input);

	redisReaderFeed(connection->parser, (const char *)evbuffer_pullup(input, -1), size);
	evbuffer_drain(input, size);
	if (!STAILQ_EMPTY(&connection->waiters))
		timer_set(connection->silence, REDIS_SILENCE_MS);
	while (take_reply(connection))
		continue;
}

static void on_socket_event(struct bufferevent *socket, short what, void *context)
{
	struct connection *connection = context;
	int cause = errno, on = 1;

	if (what & BEV_EVENT_CONNECTED) {
		connection->connected = true;
		setsockopt(bufferevent_getfd(socket), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	} else if (bufferevent_socket_get_dns_error(socket)) {
		fail_connection(connection, "the host's name has no address; check the url");
	} else if (!connection->connected) {
		fail_connection(connection, "cannot connect; start Redis, or check the url");
	} else {
		fail_connection(connection,
				what & BEV_EVENT_EOF ? "the connection closed" : strerror(cause));
	}
}

static void on_silence(evutil_socket_t unused, short what, void *context)
{
	(void)unused, (void)what;
	fail_connection(context, "no answer for 3 seconds");
}

struct connection *connection_new(struct event_base *loop, const struct redis_url *url,
				  connection_failed *failed, void *context)
{
	struct connection *connection = allocate_zeroed(sizeof *connection);
	*connection = (struct connection){
		.loop = loop, .url = url, .failed = failed, .context = context, .family = AF_INET};
	connection->silence = must(evtimer_new(loop, on_silence, connection));
	STAILQ_INIT(&connection->waiters);
	return connection;
}

void connection_free(struct connection *connection)
{
	connection_close(connection);
	event_free(connection->silence);
	if (connection->resolver)
		evdns_base_free(connection->resolver, 0);
	free(connection);
}

static int connect_to_host(struct connection *connection)
{
	const struct redis_url *url = connection->url;
	struct in6_addr numeric;
	bool is_name = evutil_inet_pton(AF_INET, url->host, &numeric) != 1 &&
		       evutil_inet_pton(AF_INET6, url->host, &numeric) != 1;

	if (is_name && !connection->resolver)
		connection->resolver =
			evdns_base_new(connection->loop, EVDNS_BASE_INITIALIZE_NAMESERVERS |
								 EVDNS_BASE_DISABLE_WHEN_INACTIVE);
	return bufferevent_socket_connect_hostname(connection->socket, connection->resolver,
						   is_name ? connection->family : AF_UNSPEC,
						   url->host, url->port);
}

static int connect_to_path(struct connection *connection)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	format_into(address.sun_path, sizeof address.sun_path, "%s", connection->url->socket_path);
	return bufferevent_socket_connect(connection->socket, (struct sockaddr *)&address,
					  sizeof address);
}

static void log_in(struct connection *connection)
{
	const struct redis_url *url = connection->url;
	char database[16];

	if (*url->user)
		connection_send(connection, WORDS("AUTH", url->user, url->password), NULL, NULL);
	else if (*url->password)
		connection_send(connection, WORDS("AUTH", url->password), NULL, NULL);
	format_into(database, sizeof database, "%u", url->database);
	if (url->database)
		connection_send(connection, WORDS("SELECT", database), NULL, NULL);
}

void connection_open(struct connection *connection)
{
	/* Deferred, so that no failure is reported from inside this call. */
	connection->socket = must(bufferevent_socket_new(
		connection->loop, -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
	connection->parser = must(redisReaderCreate());
	bufferevent_setcb(connection->socket, on_readable, NULL, on_socket_event, connection);
	bufferevent_enable(connection->socket, EV_READ);
	log_in(connection);
	if ((*connection->url->socket_path ? connect_to_path : connect_to_host)(connection) != 0)
		bufferevent_trigger_event(connection->socket, BEV_EVENT_ERROR, 0);
}

void connection_send(struct connection *connection, const char **words, redis_replied *replied,
		     void *context)
{
	if (!connection->socket) {
		if (replied)
			replied(context, NULL);
		return;
	}
	int count = 0;
	while (words[count])
		count++;
	char *command = NULL;
	size_t size = (size_t)redisFormatCommandArgv(&command, count, words, NULL);
	bufferevent_write(connection->socket, must(command), size);
	redisFreeCommand(command);

	struct waiter *waiter = allocate_zeroed(sizeof *waiter);
	*waiter = (struct waiter){.replied = replied, .context = context};
	if (STAILQ_EMPTY(&connection->waiters))
		timer_set(connection->silence, REDIS_SILENCE_MS);
	STAILQ_INSERT_TAIL(&connection->waiters, waiter, link);
}

const char *reply_text(const redisReply *array, size_t index)
{
	bool present = array->type == REDIS_REPLY_ARRAY && index < array->elements;
	return present && array->element[index]->str ? array->element[index]->str : "";
}
