#include "control/redis/sentinel.h"

#include <stdlib.h>

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/redis/redirect.h"

enum { ASK_EVERY_MS = 1000 };

struct sentinel {
	const struct redis_url *url;
	const char *master_name;
	sentinel_told *told;
	void *context;
	struct redis_transport *transport;
	struct event *pause;
	unsigned turn;
	bool connected;
};

void sentinel_stop(struct sentinel *sentinel)
{
	transport_close(sentinel->transport);
	evtimer_del(sentinel->pause);
	sentinel->connected = false;
}

void sentinel_distrust(struct sentinel *sentinel)
{
	sentinel_stop(sentinel);
	sentinel->turn = (sentinel->turn + 1) % sentinel->url->server_count;
}

void sentinel_watch(struct sentinel *sentinel)
{
	sentinel_stop(sentinel);
	transport_open(sentinel->transport, &sentinel->url->servers[sentinel->turn]);
}

static void on_failed(void *context, const char *cause)
{
	struct sentinel *sentinel = context;
	struct error problem;
	char name[CONFIG_TEXT_BYTES];

	fail(&problem, "Sentinel %s: %s",
	     redis_server_format(&sentinel->url->servers[sentinel->turn], name, sizeof name),
	     cause);
	sentinel_distrust(sentinel);
	timer_set(sentinel->pause, ASK_EVERY_MS);
	sentinel->told(sentinel->context, NULL, problem.text);
}

static void ask(void *context)
{
	struct sentinel *sentinel = context;
	sentinel->connected = true;
	transport_send(sentinel->transport,
		       WORDS("SENTINEL", "get-master-addr-by-name", sentinel->master_name));
}

static void on_replied(void *context, const redisReply *reply)
{
	struct sentinel *sentinel = context;
	struct redis_server master;

	if (reply->type == REDIS_REPLY_ERROR) {
		on_failed(sentinel, reply->str);
	} else if (!redis_server_set(&master, reply_text(reply, 0), reply_text(reply, 1))) {
		on_failed(sentinel, "knows no such master; the host in url must be its name");
	} else {
		timer_set(sentinel->pause, ASK_EVERY_MS);
		sentinel->told(sentinel->context, &master, NULL);
	}
}

static void on_pause_over(void *context)
{
	struct sentinel *sentinel = context;
	if (sentinel->connected)
		ask(sentinel);
	else
		sentinel_watch(sentinel);
}

struct sentinel *sentinel_new(struct event_base *loop, const struct config *config,
			      sentinel_told *told, void *context)
{
	static const struct transport_handlers HANDLERS = {ask, on_replied, on_failed};
	struct sentinel *sentinel = allocate_zeroed(sizeof *sentinel);
	*sentinel = (struct sentinel){
		.url = &config->redis.sentinels,
		.master_name = config->redis.url.servers[0].host,
		.told = told,
		.context = context,
		.transport =
			transport_new(loop, config, &config->redis.sentinels, &HANDLERS, sentinel),
		.pause = timer_new(loop, on_pause_over, sentinel),
	};
	return sentinel;
}

void sentinel_free(struct sentinel *sentinel)
{
	transport_free(sentinel->transport);
	timer_free(sentinel->pause);
	free(sentinel);
}
