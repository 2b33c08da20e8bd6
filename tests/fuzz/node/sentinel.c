/* A Sentinel that says whatever it is given, over a pair of sockets. */
#include "control/redis/sentinel.h"

#include <sys/socket.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"

static struct {
	connector_ended *ended;
	void *context;
} connecting;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
__typeof__(connector_start) __wrap_connector_start;

struct connector *__wrap_connector_start(struct event_base *loop, const struct redis_server *server,
					 connector_ended *ended, void *context)
{
	(void)loop, (void)server;
	connecting.ended = ended;
	connecting.context = context;
	return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void on_told(void *told, const struct redis_server *master, const char *cause)
{
	REQUIRE(master ? *master->host && master->port : strstr(cause, "Sentinel watcher") != NULL);
	*(bool *)told = true;
}

void fake_sentinel_answer(struct bytes stream)
{
	static const struct config CONFIG = {
		.redis.sentinels = {.server_count = 1, .servers = {{"watcher", 26379}}}};
	bool told = false;
	struct sentinel *sentinel = sentinel_new(fuzzed_node.loop, &CONFIG, on_told, &told);
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	REQUIRE(write(ends[0], stream.data, stream.size) == (ssize_t)stream.size);
	shutdown(ends[0], SHUT_WR);
	sentinel_watch(sentinel);
	connecting.ended(connecting.context, ends[1], NULL);
	node_run(0);
	REQUIRE(told);
	sentinel_free(sentinel);
	close(ends[0]);
}
