#include "gateway/status.h"

#include <assert.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/prometheus.h"
#include "gateway/certificate.h"
#include "gateway/http.h"

enum { FIGURES_MAX = CLOSE_REASON_COUNT + 1, STATUS_BYTES_MAX = 4096 };

/* The figures of /status and /metrics. Each list ends with a row that has no name. */
struct gateway_figures {
	struct gateway_figure {
		const char *name, *help;
		uint64_t value;
	} gauges[FIGURES_MAX], totals[FIGURES_MAX], drops[FIGURES_MAX], closes[FIGURES_MAX];
};

#define AS_TOTAL(name, help) {#name, help, gateway->counters.name},
#define AS_DROP(name, help) {#name, help, gateway->counters.drops.name},
#define AS_CLOSE(name, help) {#name, help, gateway->counters.closes[CLOSE_##name]},

static struct gateway_figures figures_of(const struct gateway *gateway)
{
	uint64_t uptime_s = (uv_now(&gateway->loop) - gateway->started_ms) / MS_PER_S;
	return (struct gateway_figures){
		{{"connections", "Open connections", gateway->connection_count},
		 {"max_connections", "The most that may be open",
		  gateway->config.gateway.max_connections},
		 {"game_ports", "Addresses that datagrams may go to", gateway->targets.count},
		 {"uptime_seconds", "Time since the start", uptime_s},
		 {"certificate_expiry_seconds", "The Unix time of its end; 0 without TLS",
		  certificate_expiry(gateway->tls)}},
		{GATEWAY_TOTALS(AS_TOTAL)},
		{GATEWAY_DROPS(AS_DROP)},
		{GATEWAY_CLOSES(AS_CLOSE)},
	};
}

static const char *state_of(const struct gateway *gateway)
{
	if (gateway->stopping)
		return "stopping";
	return gateway->targets.count ? "ready" : "no_nodes";
}

static json_t *put_figures(json_t *object, const struct gateway_figure *figures)
{
	for (const struct gateway_figure *at = figures; at->name; at++)
		json_object_set_new(object, at->name, json_integer((json_int_t)at->value));
	return object;
}

/* Takes `value`. */
static void respond_with_json(struct lws *stream, const char *status, json_t *value)
{
	char body[STATUS_BYTES_MAX];
	size_t size = json_dumpb(value, body, sizeof body, JSON_COMPACT);
	json_decref(value);
	assert(size + sizeof "\n" <= sizeof body);
	memcpy(body + size, "\n", sizeof "\n");
	if (size) /* or memory ran out */
		http_respond(stream, status, "application/json", body);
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
	respond_with_json(stream, "200 OK", status);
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

void status_respond_health(struct lws *stream)
{
	const char *state = state_of(gateway_of(stream));
	bool ready = strcmp(state, "ready") == 0;
	respond_with_json(stream, ready ? "200 OK" : "503 Service Unavailable",
			  json_pack("{sb ss}", "ok", ready, "state", state));
}

static void route(struct lws *stream, const char *path)
{
	if (strcmp(path, "/status") == 0)
		respond_with_status(stream);
	else if (strcmp(path, "/metrics") == 0)
		respond_with_metrics(stream);
	else if (strcmp(path, "/healthz") == 0)
		status_respond_health(stream);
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
			gateway_of(stream)->status_connection_count--;
		return 0;
	default:
		return 0;
	}
}

void status_accept(struct gateway *gateway, int socket, const struct address *peer)
{
	(void)peer;
	if (gateway->status_connection_count == STATUS_CONNECTIONS_MAX) {
		close(socket);
		return;
	}
	struct lws *stream = lws_adopt_socket_vhost(gateway->status_host, socket);
	if (stream) {
		lws_set_opaque_user_data(stream, gateway);
		gateway->status_connection_count++;
	}
}

bool status_start(struct gateway *gateway, struct error *error)
{
	static const struct lws_protocols PROTOCOLS[] = {{.name = "http", .callback = on_event},
							 {0}};
	struct lws_context_creation_info wanted = {.protocols = PROTOCOLS};
	gateway->status_host = http_host_new(gateway, wanted, error);
	return gateway->status_host != NULL;
}
