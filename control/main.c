/* tickrelay-control: the Redis API, replays and HTTP for one dataplane. */
#include <malloc.h>
#include <signal.h>
#include <sodium.h>

#include "common/flags.h"
#include "common/fleet_keys.h"
#include "common/log.h"
#include "common/notify.h"
#include "control/base/token.h"
#include "control/node.h"
#include "control/redis/tls.h"

/* Enough for the requests under way to be answered, and for Redis to hear that the lease ends. */
enum { SHUTDOWN_MS = 100 };

static const struct usage USAGE = {
	.command = "tickrelay-control",
	.summary = "Serves the Redis API, writes replays and answers HTTP for one dataplane.",
	.daemon = true,
};

static void on_stop_signal(evutil_socket_t number, short what, void *context)
{
	struct node *node = context;
	struct timeval delay = {.tv_usec = (suseconds_t)SHUTDOWN_MS * US_PER_MS};
	(void)number, (void)what;
	log_info("stopping; matches go on");
	notify_stopping();
	lease_give_up(&node->lease);
	event_base_loopexit(node->loop, &delay);
}

static void on_reload_signal(evutil_socket_t number, short what, void *context)
{
	struct node *node = context;
	struct error error;
	(void)number, (void)what;
	if (!fleet_keys_load(&node->keys, node->config.node.secret_file, &error)) {
		log_error("%s; the old keys stay in use", error.text);
		return;
	}
	log_info("reloaded the fleet's keys: %u", node->keys.count);
	lease_announce(&node->lease);
}

static void watch_signals(struct node *node)
{
	/* A closed socket and a file size limit are errors to handle, not reasons to die. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	event_add(must(evsignal_new(node->loop, SIGTERM, on_stop_signal, node)), NULL);
	event_add(must(evsignal_new(node->loop, SIGHUP, on_reload_signal, node)), NULL);
	event_add(must(evsignal_new(node->loop, SIGINT, on_stop_signal, node)), NULL);
}

static void on_watchdog_due(void *context)
{
	(void)context;
	notify_alive();
}

static void report_to_systemd(struct node *node)
{
	unsigned interval_ms = (unsigned)(notify_interval_us() / US_PER_MS);
	if (interval_ms)
		timer_repeat(node->loop, interval_ms, on_watchdog_due, NULL);
	notify_ready();
}

static void on_trim_due(void *context)
{
	(void)context;
	malloc_trim(0);
}

/*
 * Replays pass through the heap at hundreds of megabytes a second. Left to itself, malloc gives
 * those pages back at once and faults them in again, but keeps for good what a burst left between
 * blocks that live long. There is one heap, since a thread's own would keep what a sweep once took.
 */
static void trim_heap_by_timer(struct event_base *loop)
{
	enum { TRIM_EVERY_MS = 60000, NEVER_ON_FREE = -1, MAPPED_BYTES_MIN = 4 << 20 };
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_TRIM_THRESHOLD, NEVER_ON_FREE);
	mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES_MIN);
	timer_repeat(loop, TRIM_EVERY_MS, on_trim_due, NULL);
}

static bool load_settings(struct node *node, const char *path, struct error *error)
{
	struct token token;
	return config_load(&node->config, path, CONFIG_FOR_CONTROL, error) &&
	       tls_check(&node->config, error) && token_load(&token, &node->config, error) &&
	       fleet_keys_load(&node->keys, node->config.node.secret_file, error);
}

static bool serve(struct node *node, struct error *error)
{
	node->loop = must(event_base_new());
	watch_signals(node);
	trim_heap_by_timer(node->loop);
	if (!node_start(node, error))
		return false;
	report_to_systemd(node);

	event_base_dispatch(node->loop);
	replays_stop(node->replays);
	return true;
}

int main(int argc, char **argv)
{
	static struct node *node;
	struct arguments arguments;
	struct error error = {"libsodium did not start"};

	flags_parse(&arguments, &USAGE, argc, argv);
	node = allocate_zeroed(sizeof *node);
	if (sodium_init() < 0 || !load_settings(node, arguments.config, &error) ||
	    (!arguments.check && !serve(node, &error))) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	if (arguments.check)
		printf("%s: ok\n", node->config.path);
	return EXIT_SUCCESS;
}
