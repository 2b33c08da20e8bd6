#include "tests/fuzz/node/node.h"

#include <sodium.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/log.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/clock.h"
#include "tests/fuzz/scratch.h"

enum { STEP_MS = STATS_INTERVAL_MS, RESTART_EVERY_MS = 3000, SETTLE_MS_MAX = 30000 };

struct node fuzzed_node;
struct bufferevent *node_peer;
bool node_clock_creeps;

static uint64_t now_us = 1000ULL * US_PER_S;
static uint8_t random_draws;

uint64_t node_now_us(void)
{
	return now_us;
}

/* Takes the C library's place, so that libevent's timers follow the simulated clock too. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)
		return (int)syscall(SYS_clock_gettime, clock, time);
	now_us += node_clock_creeps;
	*time = (struct timespec){(time_t)(now_us / US_PER_S), (long)(now_us % US_PER_S) * 1000};
	return 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void __wrap_randombytes_buf(void *buffer, size_t size);
bool __wrap_probes_find_dead(struct probes *, const struct location *, bool lease_held,
			     uint64_t asked_ms);
__typeof__(evutil_parse_sockaddr_port) __wrap_evutil_parse_sockaddr_port,
	__real_evutil_parse_sockaddr_port;
void __wrap_disk_submit(struct disk *disk, struct disk_task *task);
__typeof__(peer_tls_connect) __wrap_peer_tls_connect;
__attribute__((format(printf, 1, 2))) void __wrap_log_info(const char *format, ...);

/* So that an input can name its rooms: the first has an instance of 01s, the next of 03s. */
void __wrap_randombytes_buf(void *buffer, size_t size)
{
	memset(buffer, ++random_draws, size);
}

/* A real probe would go to whatever address the input names. */
bool __wrap_probes_find_dead(struct probes *probes, const struct location *core, bool lease_held,
			     uint64_t asked_ms)
{
	(void)probes, (void)core, (void)asked_ms;
	return !lease_held;
}

/* So would a real connection. */
struct bufferevent *__wrap_peer_tls_connect(struct peer_tls *tls, const struct address *address)
{
	struct bufferevent *pair[2];
	(void)tls, (void)address;
	REQUIRE(bufferevent_pair_new(fuzzed_node.loop, 0, pair) == 0);
	if (node_peer)
		bufferevent_free(node_peer);
	node_peer = pair[1];
	return pair[0];
}

/* The first address is the HTTP server's. It listens in the scratch folder, and on no port. */
int __wrap_evutil_parse_sockaddr_port(const char *text, struct sockaddr *name, int *size)
{
	if (fuzzed_node.http)
		return __real_evutil_parse_sockaddr_port(text, name, size);
	*(struct sockaddr_un *)name = scratch_socket(NODE_HTTP_SOCKET);
	*size = sizeof(struct sockaddr_un);
	return 0;
}

static void do_disk_task(void *context)
{
	struct disk_task *task = context;
	task->work(task);
	if (task->done)
		task->done(task);
	free(task);
}

void __wrap_disk_submit(struct disk *disk, struct disk_task *task)
{
	(void)disk;
	timer_once(fuzzed_node.loop, 0, do_disk_task, task);
}

/* Formatted, for the sanitizers to see, and dropped. */
void __wrap_log_info(const char *format, ...)
{
	struct error line;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line.text, sizeof line.text, format, arguments);
	va_end(arguments);
}

__typeof__(log_warning) __wrap_log_warning
	__attribute__((alias("__wrap_log_info"), format(printf, 1, 2)));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void node_run(unsigned ms)
{
	event_base_loop(fuzzed_node.loop, EVLOOP_NONBLOCK);
	for (unsigned passed = 0; passed < ms; passed += STEP_MS) {
		now_us += (uint64_t)STEP_MS * US_PER_MS;
		fake_dataplane_advance();
		event_base_loop(fuzzed_node.loop, EVLOOP_NONBLOCK);
	}
}

static void start(struct node *node)
{
	static const char SETTINGS[] = "[node]\nname = here\nrun_dir = .\ndata_dir = data\n"
				       "[status]\ntoken_file = token\n";
	static struct scratch_path path;
	struct error error;

	path = scratch_write("tickrelay.conf",
			     (struct bytes){(const uint8_t *)SETTINGS, strlen(SETTINGS)});
	scratch_write("token", (struct bytes){(const uint8_t *)NODE_TOKEN, strlen(NODE_TOKEN)});
	REQUIRE(sodium_init() >= 0);
	REQUIRE(config_load(&node->config, path.text, CONFIG_FOR_CONTROL, &error));
	node->keys = (struct fleet_keys){1, {{.id = 1, .secret = {1}}}};
	node->loop = must(event_base_new());
	REQUIRE(node_start(node, &error));
	fake_dataplane_listen();
}

void node_begin(void)
{
	if (!fuzzed_node.loop) {
		start(&fuzzed_node);
		node_end();
	}
	random_draws = 0;
}

static bool is_at_rest(void)
{
	return fake_redis_settle() && !strcmp(lease_health(&fuzzed_node.lease).state, "ready") &&
	       LIST_EMPTY(&fuzzed_node.mirror.rooms.all) && LIST_EMPTY(&fuzzed_node.searches.all);
}

/* Whatever control has been told, it must get over it. */
void node_end(void)
{
	fake_redis_settle();
	for (unsigned ms = 0; !ms || !is_at_rest(); ms += STEP_MS) {
		REQUIRE(ms < SETTLE_MS_MAX);
		/* More than once, since a request that was under way may still make a room. */
		if (ms % RESTART_EVERY_MS == 0) {
			scratch_remove("draining");
			fake_dataplane_restart();
		}
		node_run(STEP_MS);
	}
	REQUIRE(!fuzzed_node.mirror.rooms.open_count && !fuzzed_node.mirror.rooms.load[0]);
	scratch_remove("data");
}
