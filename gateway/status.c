#include "gateway/status.h"

#include <assert.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/prometheus.h"
#include "gateway/core/certificate.h"
#include "gateway/tcp/http.h"
#include "gateway/tcp/listener.h"

enum { FIGURES_MAX = CLOSE_REASON_COUNT + 1, STATUS_BYTES_MAX = 4096 };

struct status_server {
	struct gateway *gateway;
	struct listener listener;
	struct lws_vhost *host;
	unsigned connection_count;
};

/* The figures of /status and /metrics. Each list ends with a row that has no name. */
struct gateway_figures {
	struct gateway_figure {
		const char *name, *help;
		uint64_t value;
	} gauges[FIGURES_MAX], totals[FIGURES_MAX], drops[FIGURES_MAX], closes[FIGURES_MAX];
};

static struct gateway *gateway_of(struct lws *stream)
{
	return ((struct status_server *)http_context_of(stream))->gateway;
}

static struct gateway_counters sum_counters(const struct gateway *gateway)
{
	struct gateway_counters sum = gateway->counters;
	for (unsigned i = 0; i < gateway->worker_count; i++) {
		const uint64_t *counters = (const uint64_t *)&gateway->workers[i].counters;
		for (size_t at = 0; at < sizeof sum / sizeof *counters; at++)
			((uint64_t *)&sum)[at] += __atomic_load_n(&counters[at], __ATOMIC_RELAXED);
	}
	return sum;
}

/* Those that every thread knows. */
static size_t count_targets(const struct gateway *gateway)
{
	size_t count = SIZE_MAX;
	for (unsigned i = 0; i < gateway->worker_count; i++)
		count = min(count, gateway->workers[i].target_count);
	return count;
}

static const char *state_of(const struct gateway *gateway)
{
	return gateway_state(gateway, count_targets(gateway));
}

#define AS_TOTAL(name, help) {#name, help, sum.name},
#define AS_DROP(name, help) {#name, help, sum.drops.name},
#define AS_CLOSE(name, help) {#name, help, sum.closes[CLOSE_##name]},

static struct gateway_figures figures_of(const struct gateway *gateway)
{
	struct gateway_counters sum = sum_counters(gateway);
	uint64_t uptime_s = (uv_hrtime() / NS_PER_MS - gateway->started_ms) / MS_PER_S;
	return (struct gateway_figures){
		{{"connections", "Open connections", gateway->admission.connection_count},
		 {"max_connections", "The most that may be open",
		  gateway->config.gateway.max_connections},
		 {"threads", "Threads that forward", gateway->worker_count},
		 {"game_ports", "Addresses that datagrams may go to", count_targets(gateway)},
		 {"uptime_seconds", "Time since the start", uptime_s},
		 {"certificate_expiry_seconds", "The Unix time of its end; 0 without TLS",
		  certificate_expiry(gateway->certificate)}},
		{GATEWAY_TOTALS(AS_TOTAL)},
		{GATEWAY_DROPS(AS_DROP)},
		{GATEWAY_CLOSES(AS_CLOSE)},
	};
}

static json_t *put_figures(json_t *object, const struct gateway_figure *figures)
{
	for (const struct gateway_figure *at = figures; at->name; at++)
		json_object_set_new(object, at->name, json_integer((json_int_t)at->value));
	return object;
}

/* Takes `value`. */
static void respond_with_json(struct lws *stream, json_t *value)
{
	char body[STATUS_BYTES_MAX];
	size_t size = json_dumpb(value, body, sizeof body, JSON_COMPACT);
	json_decref(value);
	assert(size + sizeof "\n" <= sizeof body);
	memcpy(body + size, "\n", sizeof "\n");
	if (size) /* or memory ran out */
		http_respond(stream, "200 OK", "application/json", body);
}

static void respond_with_status(struct lws *stream)
{
	const struct gateway *gateway = gateway_of(stream);
	struct gateway_figures figures = figures_of(gateway);
	json_t *status =
		json_pack("{ss ss}", "version", TICKRELAY_VERSION, "state", state_of(gateway));
	put_figures(status, figures.gauges);
	put_figures(status, figures.totals);
	json_object_set_new(status, "drops", put_figures(json_object(), figures.drops));
	json_object_set_new(status, "closes", put_figures(json_object(), figures.closes));
	respond_with_json(stream, status);
}

static void write_each(FILE *out, const struct gateway_figure *figures, const char *type)
{
	for (const struct gateway_figure *at = figures; at->name; at++) {
		char name[64];
		snprintf(name, sizeof name, "gateway_%s", at->name);
		struct metric metric = metric_begin(out, name, type, at->help);
		metric_add(&metric, NULL, (double)at->value);
	}
}

static void write_by_reason(FILE *out, const struct gateway_figure *figures, const char *name,
			    const char *help)
{
	struct metric metric = metric_begin(out, name, "counter", help);
	for (const struct gateway_figure *at = figures; at->name; at++)
		metric_add(&metric, LABELS("reason", at->name), (double)at->value);
}

static void respond_with_metrics(struct lws *stream)
{
	struct gateway_figures figures = figures_of(gateway_of(stream));
	char *body = NULL;
	size_t size;
	FILE *out = open_memstream(&body, &size);
	if (!out)
		return;
	write_each(out, figures.gauges, "gauge");
	write_each(out, figures.totals, "counter");
	write_by_reason(out, figures.drops, "gateway_drops", "Datagrams that were not forwarded");
	write_by_reason(out, figures.closes, "gateway_closes",
			"Connections that ended or were refused");
	if (fclose(out) == 0)
		http_respond(stream, "200 OK", "text/plain; version=0.0.4; charset=utf-8", body);
	free(body);
}

static void route(struct lws *stream, const char *path)
{
	if (strcmp(path, "/status") == 0)
		respond_with_status(stream);
	else if (strcmp(path, "/metrics") == 0)
		respond_with_metrics(stream);
	else if (strcmp(path, "/healthz") == 0)
		http_respond_health(stream, state_of(gateway_of(stream)));
	else
		http_respond(stream, "404 Not Found", "text/plain",
			     "There are /status, /metrics and /healthz.\n");
}

static int on_event(struct lws *stream, enum lws_callback_reasons event, void *user, void *in,
		    size_t size)
{
	(void)user, (void)size;
	switch (event) {
	case LWS_CALLBACK_HTTP:
		route(stream, in);
		return -1;
	case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
	case LWS_CALLBACK_RAW_ADOPT: /* what libwebsockets makes of CONNECT */
		return -1;
	case LWS_CALLBACK_WSI_DESTROY:
		if (lws_get_opaque_user_data(stream))
			((struct status_server *)http_context_of(stream))->connection_count--;
		return 0;
	default:
		return 0;
	}
}

static void accept_operator(void *context, int socket, const struct address *peer)
{
	struct status_server *server = context;
	(void)peer;
	if (server->connection_count == STATUS_CONNECTIONS_MAX) {
		close(socket);
		return;
	}
	struct lws *stream = lws_adopt_socket_vhost(server->host, socket);
	if (stream) {
		lws_set_opaque_user_data(stream, server);
		server->connection_count++;
	}
}

bool status_start(struct gateway *gateway, uv_loop_t *loop, struct error *error)
{
	static const struct lws_protocols PROTOCOLS[] = {{.name = "http", .callback = on_event},
							 {0}};
	static struct status_server server;
	struct lws_context_creation_info wanted = {.protocols = PROTOCOLS, .user = &server};
	server = (struct status_server){gateway,
					{CONFIG_gateway_status_listen,
					 &gateway->config.gateway.status_listen, accept_operator,
					 .context = &server},
					.host = http_host_new(loop, wanted, error)};
	return server.host && listener_start(&server.listener, loop, &gateway->config, error);
}
