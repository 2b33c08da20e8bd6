#include "gateway/status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gateway/certificate.h"
#include "gateway/http.h"

/* Figures that belong together, ended by one without a name. */
struct figures {
	struct figure {
		const char *name, *help;
		uint64_t value;
	} rows[CLOSE_REASON_COUNT + 1];
};

#define AS_TOTAL(name, help) {#name, help, gateway->counters.name},
#define AS_DROP(name, help) {#name, help, gateway->counters.drops.name},
#define AS_CLOSE(name, help) {#name, help, gateway->counters.closes[CLOSE_##name]},

struct report {
	struct figures gauges, totals, drops, closes;
};

static struct report report_of(const struct gateway *gateway)
{
	return (struct report){
		.gauges = {{
			{"connections", "Open connections", gateway->connection_count},
			{"max_connections", "The most that may be open",
			 gateway->config.gateway.max_connections},
			{"game_ports", "Addresses that datagrams may go to",
			 gateway->targets.count},
			{"uptime_seconds", "Time since the start",
			 (uv_now(&gateway->loop) - gateway->started_ms) / MS_PER_S},
			{"certificate_expiry_seconds", "The Unix time of its end; 0 without TLS",
			 certificate_expiry(gateway->tls)},
		}},
		.totals = {{GATEWAY_TOTALS(AS_TOTAL)}},
		.drops = {{GATEWAY_DROPS(AS_DROP)}},
		.closes = {{GATEWAY_CLOSES(AS_CLOSE)}},
	};
}

static const char *state_of(const struct gateway *gateway)
{
	if (gateway->stopping)
		return "stopping";
	return gateway->targets.count ? "ready" : "no_nodes";
}

static void write_members(FILE *out, const char *before, const struct figures *figures)
{
	for (const struct figure *at = figures->rows; at->name; at++)
		fprintf(out, "%s\"%s\":%" PRIu64, at == figures->rows ? before : ",", at->name,
			at->value);
}

static void write_json(FILE *out, const struct gateway *gateway)
{
	struct report report = report_of(gateway);
	fprintf(out, "{\"version\":\"%s\",\"state\":\"%s\"", TICKRELAY_VERSION, state_of(gateway));
	write_members(out, ",", &report.gauges);
	write_members(out, ",", &report.totals);
	write_members(out, ",\"drops\":{", &report.drops);
	write_members(out, "},\"closes\":{", &report.closes);
	fputs("}}\n", out);
}

#define METRIC "tickrelay_gateway_%s%s"

static void write_family(FILE *out, const char *name, const char *ending, const char *help)
{
	fprintf(out, "# HELP " METRIC " %s\n# TYPE " METRIC " %s\n", name, ending, help, name,
		ending, *ending ? "counter" : "gauge");
}

static void write_each(FILE *out, const struct figures *figures, const char *ending)
{
	for (const struct figure *at = figures->rows; at->name; at++) {
		write_family(out, at->name, ending, at->help);
		fprintf(out, METRIC " %" PRIu64 "\n", at->name, ending, at->value);
	}
}

static void write_by_reason(FILE *out, const struct figures *figures, const char *name,
			    const char *help)
{
	write_family(out, name, "_total", help);
	for (const struct figure *at = figures->rows; at->name; at++)
		fprintf(out, METRIC "{reason=\"%s\"} %" PRIu64 "\n", name, "_total", at->name,
			at->value);
}

static void write_metrics(FILE *out, const struct gateway *gateway)
{
	struct report report = report_of(gateway);
	write_each(out, &report.gauges, "");
	write_each(out, &report.totals, "_total");
	write_by_reason(out, &report.drops, "drops", "Datagrams that were not forwarded");
	write_by_reason(out, &report.closes, "closes", "Connections that ended or were refused");
}

static void answer_with(struct lws *stream, const char *type,
			void (*write_body)(FILE *, const struct gateway *))
{
	char *body = NULL;
	size_t size;
	FILE *out = open_memstream(&body, &size);
	if (!out)
		return;
	write_body(out, gateway_of(stream));
	if (fclose(out) == 0)
		http_answer(stream, "200 OK", type, body);
	free(body);
}

void status_answer_health(struct lws *stream)
{
	const char *state = state_of(gateway_of(stream));
	bool ready = strcmp(state, "ready") == 0;
	char body[64];
	snprintf(body, sizeof body, "{\"ok\":%s,\"state\":\"%s\"}\n", ready ? "true" : "false",
		 state);
	http_answer(stream, ready ? "200 OK" : "503 Service Unavailable", "application/json", body);
}

static void answer(struct lws *stream, const char *path)
{
	if (strcmp(path, "/status") == 0)
		answer_with(stream, "application/json", write_json);
	else if (strcmp(path, "/metrics") == 0)
		answer_with(stream, "text/plain; version=0.0.4; charset=utf-8", write_metrics);
	else if (strcmp(path, "/healthz") == 0)
		status_answer_health(stream);
	else
		http_answer(stream, "404 Not Found", "text/plain",
			    "There are /status, /metrics and /healthz.\n");
}

static int on_event(struct lws *stream, enum lws_callback_reasons event, void *user, void *in,
		    size_t size)
{
	(void)user, (void)size;
	switch (event) {
	case LWS_CALLBACK_HTTP:
		answer(stream, in);
		return -1;
	case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
	case LWS_CALLBACK_RAW_ADOPT: /* what libwebsockets makes of CONNECT */
		return -1;
	case LWS_CALLBACK_WSI_DESTROY:
		if (lws_get_opaque_user_data(stream))
			gateway_of(stream)->status_visitor_count--;
		return 0;
	default:
		return 0;
	}
}

void status_accept(struct gateway *gateway, int socket, const struct address *peer)
{
	(void)peer;
	if (gateway->status_visitor_count == STATUS_VISITORS_MAX) {
		close(socket);
		return;
	}
	struct lws *stream = lws_adopt_socket_vhost(gateway->status_host, socket);
	if (stream) {
		lws_set_opaque_user_data(stream, gateway);
		gateway->status_visitor_count++;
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
