/* tickrelay-gateway: carries datagrams between browsers' WebSockets and the fleet's nodes. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/config_excerpt.h"
#include "common/config_table.h"
#include "common/flags.h"
#include "common/log.h"
#include "common/node_list.h"
#include "common/notify.h"
#include "gateway/certificate.h"
#include "gateway/connection.h"
#include "gateway/listener.h"
#include "gateway/status.h"
#include "gateway/syscall_filter.h"
#include "gateway/websocket.h"

enum { HOUSEKEEPING_MS = 100, FILES_PER_CONNECTION = 2, OTHER_FILES = STATUS_CONNECTIONS_MAX + 48 };

static bool print_settings;

static const struct usage USAGE = {
	.command = "tickrelay-gateway",
	.summary = "Carries datagrams between browsers' WebSockets and the fleet's nodes.",
	.flags = FLAG_LIST({"print-settings", NULL,
			    "Print only the settings that the gateway reads, and exit",
			    .on = &print_settings}),
	.daemon = true,
};

static void on_stop_signal(uv_signal_t *watch, int number)
{
	struct gateway *gateway = watch->loop->data;
	(void)number;
	log_info("stopping; connections to close: %u", gateway->connection_count);
	notify_stopping();
	gateway->stopping = true;
}

static void on_reload_signal(uv_signal_t *watch, int number)
{
	struct gateway *gateway = watch->loop->data;
	struct error error;
	(void)number;
	if (!gateway->tls) {
		log_info("there is no certificate to reload");
	} else if (certificate_load(gateway->tls, &gateway->config, &error)) {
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
	static uv_signal_t watches[sizeof NUMBERS / sizeof *NUMBERS];

	(void)signal(SIGPIPE, SIG_IGN);
	for (size_t i = 0; i < sizeof NUMBERS / sizeof *NUMBERS; i++) {
		uv_signal_init(loop, &watches[i]);
		uv_signal_start(&watches[i],
				NUMBERS[i] == SIGHUP ? on_reload_signal : on_stop_signal,
				NUMBERS[i]);
	}
}

static void on_housekeeping_due(uv_timer_t *timer)
{
	struct gateway *gateway = timer->loop->data;
	targets_refresh(&gateway->targets, &gateway->config, uv_now(timer->loop));
	connections_sweep(gateway);
	if (gateway->stopping && !gateway->connection_count)
		uv_stop(timer->loop);
}

static void on_watchdog_due(uv_timer_t *timer)
{
	(void)timer;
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
	files.rlim_cur =
		(rlim_t)config->gateway.max_connections * FILES_PER_CONNECTION + OTHER_FILES;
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

static bool load_settings(struct config *config, const char *path, struct error *error)
{
	if (!config_load(config, path, CONFIG_FOR_GATEWAY, error))
		return false;
	if (*config->gateway.key_file && !*config->gateway.cert_file)
		return config_fail(config, CONFIG_gateway_key_file, error,
				   "is of no use alone; set cert_file too");
	return reserve_files(config, error) &&
	       (!*config->gateway.cert_file || certificate_load(NULL, config, error));
}

static bool open_ports(struct gateway *gateway, struct error *error)
{
	static struct listener players, operators;
	const struct config *config = &gateway->config;
	char shown[2][ADDRESS_TEXT_BYTES];

	players = (struct listener){.setting = CONFIG_gateway_bind,
				    .address = &config->gateway.bind,
				    .accepted = connection_accept};
	operators = (struct listener){.setting = CONFIG_gateway_status_listen,
				      .address = &config->gateway.status_listen,
				      .accepted = status_accept};
	if (!listener_start(&players, gateway, error) ||
	    !listener_start(&operators, gateway, error))
		return false;
	log_info("WebSockets at %s://%s, status at http://%s/status", gateway->tls ? "wss" : "ws",
		 address_format(players.address, shown[0]),
		 address_format(operators.address, shown[1]));
	return true;
}

static bool serve(struct gateway *gateway, struct error *error)
{
	if (!syscall_filter_install(error))
		log_warning("%s", error->text);
	int failure = uv_loop_init(&gateway->loop);
	if (failure)
		return fail(error, "libuv did not start: %s", uv_strerror(failure));
	gateway->loop.data = gateway;
	gateway->started_ms = uv_now(&gateway->loop);
	watch_signals(&gateway->loop);
	if (!websocket_start(gateway, error) || !status_start(gateway, error) ||
	    !open_ports(gateway, error))
		return false;

	targets_refresh(&gateway->targets, &gateway->config, gateway->started_ms);
	if (!gateway->targets.count)
		log_info("waiting for tickrelay-control to list the fleet's nodes in %s",
			 node_list_path(&gateway->config).text);
	start_timers(&gateway->loop);
	notify_ready();
	uv_run(&gateway->loop, UV_RUN_DEFAULT);
	return true;
}

static bool run(struct gateway *gateway, const struct arguments *arguments, struct error *error)
{
	if (print_settings)
		return config_print_excerpt(stdout, arguments->config, is_read_by_gateway, error);
	if (!load_settings(&gateway->config, arguments->config, error))
		return false;
	if (arguments->check)
		printf("%s: ok\n", gateway->config.path);
	return arguments->check || serve(gateway, error);
}

int main(int argc, char **argv)
{
	static struct gateway gateway;
	struct arguments arguments;
	struct error error;

	flags_parse(&arguments, &USAGE, argc, argv);
	if (!run(&gateway, &arguments, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
