#include "control/redis/master.h"

#include <stdlib.h>
#include <string.h>

#include "control/base/memory.h"
#include "control/redis/sentinel.h"

enum master_search { SEARCH_ASKING, SEARCH_CONFIRMING, SEARCH_OVER };

struct master {
	const struct config *config;
	const struct transport_handlers *handlers;
	void *context;
	struct redis_transport *transport;
	struct sentinel *sentinel; /* NULL if the settings name none */
	struct redis_server server;
	enum master_search search;
	unsigned tries_left;
	/* The url's hosts, then the last that a Cluster named, which may outlive them. */
	struct redis_server known[REDIS_SERVERS_MAX + 1];
	unsigned known_count, turn;
};

struct redis_transport *master_transport(const struct master *master)
{
	return master->transport;
}

const struct redis_server *master_server(const struct master *master)
{
	return &master->server;
}

static void connect_to(struct master *master, const struct redis_server *server)
{
	master->server = *server;
	transport_open(master->transport, server);
}

static void try_next(struct master *master)
{
	master->tries_left--;
	master->search = SEARCH_ASKING;
	if (master->sentinel)
		sentinel_watch(master->sentinel);
	else
		connect_to(master, &master->known[master->turn]);
}

void master_find(struct master *master)
{
	master->tries_left = master->sentinel ? master->config->redis.sentinels.server_count
					      : master->known_count;
	try_next(master);
}

void master_leave(struct master *master)
{
	transport_close(master->transport);
	if (master->sentinel)
		sentinel_stop(master->sentinel);
}

void master_move(struct master *master, const struct redis_server *server)
{
	master->turn = master->config->redis.url.server_count;
	master->known[master->turn] = *server;
	master->known_count = master->turn + 1;
	connect_to(master, server);
}

static void try_next_or_fail(struct master *master, const char *cause)
{
	master_leave(master);
	if (master->tries_left)
		try_next(master);
	else
		master->handlers->failed(master->context, cause);
}

void master_reject(struct master *master, const char *cause)
{
	struct error problem;
	char name[CONFIG_TEXT_BYTES];

	if (master->sentinel || master->known_count > 1)
		fail(&problem, "%s: %s", redis_server_format(&master->server, name, sizeof name),
		     cause);
	else
		fail(&problem, "%s", cause);
	master->turn = (master->turn + 1) % master->known_count;
	if (master->sentinel && master->search != SEARCH_OVER)
		sentinel_distrust(master->sentinel);
	try_next_or_fail(master, problem.text);
}

static void on_failed(void *context, const char *cause)
{
	master_reject(context, cause);
}

static void end_search(struct master *master)
{
	master->search = SEARCH_OVER;
	master->tries_left = 0;
	master->handlers->ready(master->context);
}

static void on_ready(void *context)
{
	struct master *master = context;
	if (master->search == SEARCH_CONFIRMING)
		transport_send(master->transport, WORDS("ROLE"));
	else
		end_search(master);
}

static void on_replied(void *context, const redisReply *reply)
{
	struct master *master = context;
	if (master->search == SEARCH_OVER)
		master->handlers->replied(master->context, reply);
	else if (reply->type == REDIS_REPLY_ERROR)
		master_reject(master, reply->str);
	else if (strcmp(reply_text(reply, 0), "master") != 0)
		master_reject(master, "the Sentinels name it, but it is not a master now");
	else
		end_search(master);
}

static void on_told(void *context, const struct redis_server *named, const char *cause)
{
	struct master *master = context;
	if (master->search != SEARCH_ASKING) {
		if (named && (named->port != master->server.port ||
			      strcmp(named->host, master->server.host) != 0))
			master_reject(master, "the Sentinels have chosen another master");
	} else if (named) {
		master->search = SEARCH_CONFIRMING;
		connect_to(master, named);
	} else {
		try_next_or_fail(master, cause);
	}
}

struct master *master_new(struct event_base *loop, const struct config *config,
			  const struct transport_handlers *handlers, void *context)
{
	static const struct transport_handlers HANDLERS = {on_ready, on_replied, on_failed};
	const struct redis_url *url = &config->redis.url;
	struct master *master = allocate_zeroed(sizeof *master);

	*master = (struct master){
		.config = config,
		.handlers = handlers,
		.context = context,
		.transport = transport_new(loop, config, url, &HANDLERS, master),
		.known_count = url->server_count,
	};
	memcpy(master->known, url->servers, sizeof url->servers);
	if (config->redis.sentinels.server_count)
		master->sentinel = sentinel_new(loop, config, on_told, master);
	return master;
}

void master_free(struct master *master)
{
	transport_free(master->transport);
	if (master->sentinel)
		sentinel_free(master->sentinel);
	free(master);
}
