/* tickrelay-gateway: carries datagrams between the fleet's nodes and clients that cannot send UDP.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/array.h"
#include "common/config_excerpt.h"
#include "common/config_table.h"
#include "common/flags.h"
#include "common/log.h"
#include "common/node_list.h"
#include "common/notify.h"
#include "gateway/core/certificate.h"
#include "gateway/quic/own_certificate.h"
#include "gateway/status.h"
#include "gateway/syscall_filter.h"
#include "gateway/workers.h"

enum {
	FILES_PER_THREAD = 16,
	OTHER_FILES = REFUSED_MAX + STATUS_CONNECTIONS_MAX + 48,
};

static bool print_settings;

static const struct usage USAGE = {
	.command = "tickrelay-gateway",
	.summary = "Carries datagrams between the fleet's nodes and clients that cannot send UDP.",
	.flags = FLAG_LIST({"print-settings", NULL,
			    "Print only the settings that the gateway reads, and exit",
			    .on = &print_settings}),
	.daemon = true,
};

static void on_stop_signal(uv_signal_t *watch, int number)
{
	struct gateway *gateway = watch->loop->data;
	(void)number;
	log_info("stopping; connections to close: %u", gateway->admission.connection_count);
	notify_stopping();
	gateway->stopping = true;
}

static void on_reload_signal(uv_signal_t *watch, int number)
{
	struct gateway *gateway = watch->loop->data;
	struct certificate *fresh;
	struct error error;
	(void)number;
	if (!*gateway->config.gateway.cert_file) {
		log_info("there is no certificate to reload");
	} else if ((fresh = certificate_read(&gateway->config, &error))) {
		certificate_install(gateway, fresh);
		gateway->counters.certificate_reloads++;
		log_info("reloaded the certificate");
	} else {
		gateway->counters.certificate_failures++;
		log_error("%s; the old certificate stays in use", error.text);
	}
}

static void watch_signals(uv_loop_t *loop)
{
	static const int NUMBERS[] = {SIGTERM, SIGINT, SIGHUP};
	static uv_signal_t watches[COUNT_OF(NUMBERS)];

	(void)signal(SIGPIPE, SIG_IGN);
	for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
		uv_signal_init(loop, &watches[i]);
		uv_signal_start(&watches[i],
				NUMBERS[i] == SIGHUP ? on_reload_signal : on_stop_signal,
				NUMBERS[i]);
	}
}

static void on_housekeeping_due(uv_timer_t *timer)
{
	struct gateway *gateway = timer->loop->data;
	pthread_mutex_lock(&gateway->lock);
	targets_refresh(&gateway->targets, &gateway->config, uv_now(timer->loop));
	pthread_mutex_unlock(&gateway->lock);
	if (gateway->stopping && !gateway->admission.connection_count)
		uv_stop(timer->loop);
}

static void on_watchdog_due(uv_timer_t *timer)
{
	if (workers_ran_since(timer->loop->data, uv_now(timer->loop) - uv_timer_get_repeat(timer)))
		notify_alive();
}

static void start_timers(uv_loop_t *loop)
{
	static uv_timer_t housekeeping, watchdog;
	uint64_t watchdog_ms = notify_interval_us() / US_PER_MS;

	uv_timer_init(loop, &housekeeping);
	uv_timer_start(&housekeeping, on_housekeeping_due, HOUSEKEEPING_MS, HOUSEKEEPING_MS);
	uv_timer_init(loop, &watchdog);
	if (watchdog_ms)
		uv_timer_start(&watchdog, on_watchdog_due, watchdog_ms, watchdog_ms);
}

/* Exactly as many as are needed, since libwebsockets sizes its tables by the limit. */
static bool reserve_files(const struct config *config, struct error *error)
{
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = (rlim_t)config->gateway.max_connections +
			 (rlim_t)workers_wanted(config) * FILES_PER_THREAD + OTHER_FILES;
	return setrlimit(RLIMIT_NOFILE, &files) == 0 ||
	       config_fail(config, CONFIG_gateway_max_connections, error,
			   "needs %ju open files, and the limit is %ju; lower it, or raise "
			   "LimitNOFILE= or `ulimit -Hn`",
			   (uintmax_t)files.rlim_cur, (uintmax_t)files.rlim_max);
}

static bool is_read_by_gateway(enum config_key key)
{
	return key == CONFIG_node_run_dir || (strcmp(CONFIG_TABLE[key].section, "gateway") == 0 &&
					      key != CONFIG_gateway_public_url);
}

static bool load_settings(struct gateway *gateway, const char *path, struct error *error)
{
	struct config *config = &gateway->config;
	if (!config_load(config, path, CONFIG_FOR_GATEWAY, error))
		return false;
	if (*config->gateway.key_file && !*config->gateway.cert_file)
		return config_fail(config, CONFIG_gateway_key_file, error,
				   "is of no use alone; set cert_file too");
	if (config->gateway.proxy_protocol && !config->gateway.trusted_proxies.count)
		return config_fail(config, CONFIG_gateway_proxy_protocol, error,
				   "is of no use alone; set trusted_proxies too");
	return reserve_files(config, error) &&
	       (!*config->gateway.cert_file ||
		(gateway->certificate = certificate_read(config, error)));
}

static void announce(const struct gateway *gateway)
{
	const struct config *config = &gateway->config;
	char shown[2][ADDRESS_TEXT_BYTES];
	log_info("WebSockets at %s://%s%s, on %u threads; status at http://%s/status",
		 *config->gateway.cert_file ? "wss" : "ws",
		 address_format(&config->gateway.bind, shown[0]),
		 gateway->certificate && config->gateway.webtransport ? ", and WebTransport" : "",
		 gateway->worker_count, address_format(&config->gateway.status_listen, shown[1]));
	if (!gateway->targets.count)
		log_info("waiting for tickrelay-control to list the fleet's nodes in %s",
			 node_list_path(config).text);
}

static bool serve(struct gateway *gateway, struct error *error)
{
	static uv_loop_t loop;
	const struct config *config = &gateway->config;
	if (!syscall_filter_install(error))
		log_warning("%s", error->text);
	int failure = uv_loop_init(&loop);
	if (failure)
		return fail(error, "libuv did not start: %s", uv_strerror(failure));
	loop.data = gateway;
	gateway->started_ms = uv_now(&loop);
	watch_signals(&loop);
	if (config->gateway.webtransport && !gateway->certificate &&
	    !own_certificate_start(gateway, &loop, error))
		log_warning("%s; there is no WebTransport", error->text);
	targets_refresh(&gateway->targets, config, gateway->started_ms);
	if (!status_start(gateway, &loop, error) || !workers_start(gateway, error))
		return false;

	announce(gateway);
	start_timers(&loop);
	notify_ready();
	uv_run(&loop, UV_RUN_DEFAULT);
	workers_stop(gateway);
	return true;
}

static bool run(struct gateway *gateway, const struct arguments *arguments, struct error *error)
{
	if (print_settings)
		return config_print_excerpt(stdout, arguments->config, is_read_by_gateway, error);
	if (!load_settings(gateway, arguments->config, error))
		return false;
	if (arguments->check)
		printf("%s: ok\n", gateway->config.path);
	return arguments->check || serve(gateway, error);
}

int main(int argc, char **argv)
{
	static struct gateway gateway = {.lock = PTHREAD_MUTEX_INITIALIZER,
					 .admission.lock = PTHREAD_MUTEX_INITIALIZER};
	struct arguments arguments;
	struct error error;

	flags_parse(&arguments, &USAGE, argc, argv);
	if (!run(&gateway, &arguments, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
