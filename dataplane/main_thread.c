#include "dataplane/main_thread.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/fleet_keys.h"
#include "common/log.h"
#include "common/notify.h"
#include "dataplane/base/clock.h"

/* Workers that never sleep make no system calls either, so their rings are looked at this often. */
enum { RING_CHECK_US = 1000 };

enum { WATCH_WAKEUP, WATCH_SIGNALS, WATCH_LISTENER, WATCH_CONTROL, WATCH_CAPTURE, WATCH_COUNT };

enum {
	HELLO_BYTES = sizeof(struct ipc_header) + sizeof(struct ipc_hello),
	STATS_BYTES_MAX = sizeof(struct ipc_header) + sizeof(struct ipc_stats) +
			  CORES_MAX * sizeof(struct core_counters),
};

int main_thread_catch_signals(struct error *error)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	int descriptor = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (descriptor < 0)
		fail(error, "cannot make a signalfd: %s; raise the limit on open files",
		     strerror(errno));
	return descriptor;
}

static void reload_keys(struct dataplane_process *dataplane)
{
	struct fleet_keys keys;
	struct error error;
	if (!fleet_keys_load(&keys, dataplane->config.node.secret_file, &error)) {
		log_error("%s; the old keys stay in use", error.text);
		return;
	}
	bool offered = true;
	for (unsigned i = 0; i < dataplane->workers.count; i++)
		offered &= worker_offer_keys(&dataplane->workers.list[i], &keys);
	if (offered)
		log_info("reloaded the fleet's keys: %u", keys.count);
	else
		log_error("no memory to give every worker the new keys; send SIGHUP again");
	sodium_memzero(&keys, sizeof keys);
}

/* False if it is time to stop. */
static bool take_signal(struct dataplane_process *dataplane)
{
	struct signalfd_siginfo caught;
	if (read(dataplane->signals, &caught, sizeof caught) != sizeof caught)
		return true;
	if (caught.ssi_signo == SIGHUP)
		reload_keys(dataplane);
	return caught.ssi_signo == SIGHUP;
}

#define WRITE_CHOICE(to, device, what) \
	(snprintf((to).what, sizeof(to).what, "%s", (device)->what.name), \
	 snprintf((to).what##_reason, CHOICE_REASON_BYTES, "%s", (device)->what.reason))

static struct bytes write_hello(struct writer *writer, const struct config *config,
				const struct device *device, uint64_t boot_id)
{
	struct ipc_hello hello;
	memset(&hello, 0, sizeof hello);
	hello.version = IPC_VERSION;
	hello.core_count = config->dataplane.cores.count;
	hello.boot_id = boot_id;
	struct node_addresses public = config_public_addresses(config);
	hello.address_count = public.count;
	memcpy(hello.addresses, public.addresses, sizeof hello.addresses);
	memcpy(hello.cpus, config->dataplane.cores.cpus, sizeof hello.cpus);
	snprintf(hello.driver, sizeof hello.driver, "%s", device->driver);
	WRITE_CHOICE(hello, device, fan_out);
	WRITE_CHOICE(hello, device, checksums);

	ipc_begin(writer, IPC_HELLO, 0, 0);
	write_bytes(writer, &hello, sizeof hello);
	return ipc_finish(writer);
}

static void accept_control(struct dataplane_process *dataplane)
{
	int socket = accept4(dataplane->run_dir.listeners[LISTENER_CONTROL].socket, NULL, NULL,
			     SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (socket < 0)
		return;
	uint8_t buffer[HELLO_BYTES];
	struct writer writer = writer_of(buffer, sizeof buffer);
	control_link_adopt(
		&dataplane->control, socket,
		write_hello(&writer, &dataplane->config, dataplane->device, dataplane->boot_id));
}

/* As in a crash, since a dead device can say no goodbyes, and closing it may hang. */
static _Noreturn void exit_without_device(const struct error *error)
{
	log_error("%s; exiting, so that the rooms fail over", error->text);
	_exit(EXIT_FAILURE);
}

static void report_stats(struct dataplane_process *dataplane)
{
	struct ipc_stats stats = {.uptime_us = clock_now_us() - dataplane->started_us};
	struct error error;
	if (!dataplane->device->watch(dataplane->device, &stats, &error))
		exit_without_device(&error);
	WRITE_CHOICE(stats, dataplane->device, steering);

	uint8_t buffer[STATS_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	ipc_begin(&writer, IPC_STATS, 0, 0);
	write_bytes(&writer, &stats, sizeof stats);
	/* The workers go on counting meanwhile, so each word is read whole. */
	for (unsigned i = 0; i < dataplane->workers.count; i++) {
		const uint64_t *words = (const uint64_t *)&dataplane->device->queues[i]->counters;
		for (size_t j = 0; j < sizeof(struct core_counters) / sizeof *words; j++)
			write_u64(&writer, __atomic_load_n(&words[j], __ATOMIC_RELAXED));
	}
	control_link_offer(&dataplane->control, ipc_finish(&writer));
}

struct watchdog {
	uint64_t interval_us, due_us;
	uint64_t polls[CORES_MAX]; /* at the last look */
};

/* Only while every worker polls. Even one that sleeps while idle does so ten times a second. */
static void watchdog_feed(struct watchdog *watchdog, const struct workers *workers, uint64_t now_us)
{
	if (!watchdog->interval_us || now_us < watchdog->due_us)
		return;
	watchdog->due_us = now_us + watchdog->interval_us;
	bool all_poll = true;
	for (unsigned i = 0; i < workers->count; i++) {
		uint64_t polls =
			__atomic_load_n(&workers->list[i].queue->counters.polls, __ATOMIC_RELAXED);
		if (polls == watchdog->polls[i]) {
			log_error("core %u is stuck: it has not polled for %" PRIu64 " ms",
				  workers->config->dataplane.cores.cpus[i],
				  watchdog->interval_us / US_PER_MS);
			all_poll = false;
		}
		watchdog->polls[i] = polls;
	}
	if (all_poll)
		notify_alive();
}

void main_thread_serve(struct dataplane_process *dataplane)
{
	struct watchdog watchdog = {.interval_us = notify_interval_us()};
	watchdog.due_us = clock_now_us() + watchdog.interval_us;
	for (uint64_t stats_due_us = 0;;) {
		uint64_t now_us = clock_now_us();
		watchdog_feed(&watchdog, &dataplane->workers, now_us);
		if (now_us >= stats_due_us) {
			report_stats(dataplane);
			stats_due_us = now_us + (uint64_t)STATS_INTERVAL_MS * US_PER_MS;
		}
		control_link_pump(&dataplane->control);

		struct pollfd watched[WATCH_COUNT] = {
			[WATCH_SIGNALS] = {.fd = dataplane->signals, .events = POLLIN},
			[WATCH_LISTENER] =
				{.fd = dataplane->run_dir.listeners[LISTENER_CONTROL].socket,
				 .events = POLLIN},
			[WATCH_CAPTURE] = {.fd = dataplane->capture_server.listener,
					   .events = POLLIN},
			[WATCH_CONTROL] = control_link_interest(&dataplane->control),
		};
		bool woken_by_workers = dataplane->config.dataplane.idle_sleep &&
					!capture_server_is_busy(&dataplane->capture_server);
		wakeup_wait(&dataplane->workers.main_wakeup, watched, WATCH_COUNT,
			    woken_by_workers ? stats_due_us - now_us : RING_CHECK_US);

		if (watched[WATCH_SIGNALS].revents && !take_signal(dataplane))
			return;
		if (watched[WATCH_LISTENER].revents)
			accept_control(dataplane);
		capture_server_pump(&dataplane->capture_server, watched[WATCH_CAPTURE].revents,
				    clock_now_us());
	}
}
