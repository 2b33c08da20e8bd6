#include "control/http/metrics.h"

#include "common/prometheus.h"

/* Single figures of /status. One that is null there has no sample here. */
static const struct figure {
	const char *section, *key, *name, *type, *help;
} FIGURES[] = {
	{NULL, "healthy", "healthy", "gauge", "Whether this node can carry matches"},
	{NULL, "stale", "stale", "gauge", "Whether some core's figures are missing or old"},
	{NULL, "load", "load_ratio", "gauge", "The most used of rooms, seats, history and time"},
	{NULL, "uptime_s", "uptime_s", "gauge", "The dataplane's age"},
	{"port", "link_mbps", "link_mbps", "gauge", "The link's speed"},
	{"port", "link_losses", "link_losses", "counter", "Times that the link has gone down"},
	{"port", "members", "bond_members", "gauge", "Ports in the bond"},
	{"port", "members_up", "bond_members_up", "gauge", "Ports in the bond that have a link"},
	{"redis", "connected", "redis_connected", "gauge", "Whether control holds its lease"},
	{"fleet", "nodes", "fleet_nodes", "gauge", "Nodes that hold a lease"},
	{"fleet", "survives_node_loss", "fleet_survives_node_loss", "gauge",
	 "Whether the others have space for any one node's rooms"},
	{"fleet", "rooms_unprotected", "rooms_unprotected", "gauge",
	 "This node's rooms for which no standby has space"},
	{"events", "published", "events_published", "counter", "Events added to the stream"},
	{"events", "waiting", "events_waiting", "gauge", "Events that wait for Redis"},
	{"events", "dropped", "events_dropped", "counter", "Events that too many waited before"},
	{"replays", "complete", "replays_complete", "counter", "Replays written whole"},
	{"replays", "incomplete", "replays_incomplete", "counter", "Replays that miss frames"},
	{"replays", "write_errors", "replay_write_errors", "counter", "Writes that failed"},
	{"replays", "overruns", "replay_overruns", "counter", "Times the disk fell too far behind"},
	{"replays", "queued_bytes", "replay_queued_bytes", "gauge", "What waits for the disk"},
	{"replays", "stored_bytes", "replay_stored_bytes", "gauge", "The size of all replays"},
	{"replays", "files_deleted", "replays_deleted", "counter", "Old replays deleted"},
	{NULL, "http_cut_off", "http_cut_off", "counter", "HTTP clients too slow or too many"},
	{NULL, "clock_steps", "clock_steps", "counter", "Times that the wall clock was stepped"},
#define AS_NIC_FIGURE(name, help) {"nic", #name, "nic_" #name, "counter", help},
	NIC_TOTALS(AS_NIC_FIGURE)};

static const struct figure CORE_FIGURES[] = {
#define AS_COUNTER(name, help) {NULL, #name, #name, "counter", help},
#define AS_GAUGE(name, help) {NULL, #name, #name, "gauge", help},
	TOTALS(AS_COUNTER) GAUGES(AS_GAUGE)};

struct core_label {
	char text[8];
};

static struct core_label core_label(const json_t *core)
{
	struct core_label label;
	format_into(label.text, sizeof label.text, "%lld", number_at(core, "core"));
	return label;
}

static void add_value(const struct metric *metric, const char **labels, const json_t *value)
{
	if (json_is_boolean(value))
		metric_add(metric, labels, json_is_true(value));
	else if (json_is_number(value))
		metric_add(metric, labels, json_number_value(value));
}

static void write_identity(FILE *out, const json_t *status)
{
	struct metric info = metric_begin(out, "info", "gauge", "The node's names and release");
	metric_add(&info,
		   LABELS("node", text_at(status, "node"), "fleet",
			  text_at(json_object_get(status, "redis"), "fleet"), "version",
			  text_at(status, "version")),
		   1);
	struct metric state = metric_begin(out, "state", "gauge", "1 for the node's state");
	metric_add(&state, LABELS("state", text_at(status, "state")), 1);
}

static void write_figure(FILE *out, const struct figure *figure, const json_t *status)
{
	struct metric metric = metric_begin(out, figure->name, figure->type, figure->help);
	const json_t *section = figure->section ? json_object_get(status, figure->section) : status;
	add_value(&metric, NULL, json_object_get(section, figure->key));
}

static void write_port(FILE *out, const json_t *port)
{
	static const char *const GATEWAYS[][2] = {{"gateway", "ipv4"}, {"gateway6", "ipv6"}};

	struct metric info = metric_begin(out, "port_info", "gauge", "What was negotiated");
	metric_add(&info,
		   LABELS("driver", text_at(port, "driver"), "steering", text_at(port, "steering"),
			  "fan_out", text_at(port, "fan_out"), "checksums",
			  text_at(port, "checksums")),
		   1);
	struct metric link = metric_begin(out, "link_up", "gauge", "Whether the port has a link");
	metric_add(&link, NULL, strcmp(text_at(port, "link"), "up") == 0);

	struct metric resolved = metric_begin(out, "gateway_resolved", "gauge",
					      "Whether the gateway's Ethernet address is known");
	for (size_t i = 0; i < COUNT_OF(GATEWAYS); i++) {
		const char *state = text_at(port, GATEWAYS[i][0]);
		if (*state)
			metric_add(&resolved, LABELS("family", GATEWAYS[i][1]),
				   strcmp(state, "resolved") == 0);
	}
}

static void write_pools(FILE *out, json_t *pools, const char *key, const char *name,
			const char *help)
{
	struct metric metric = metric_begin(out, name, "gauge", help);
	for (void *at = json_object_iter(pools); at; at = json_object_iter_next(pools, at))
		add_value(&metric, LABELS("pool", json_object_iter_key(at)),
			  json_object_get(json_object_iter_value(at), key));
}

static void write_core_figure(FILE *out, const struct figure *figure, const json_t *cores)
{
	struct metric metric = metric_begin(out, figure->name, figure->type, figure->help);
	for (size_t i = 0; i < json_array_size(cores); i++) {
		const json_t *core = json_array_get(cores, i);
		struct core_label label = core_label(core);
		add_value(&metric, LABELS("core", label.text), json_object_get(core, figure->key));
	}
}

static void write_drops(FILE *out, const json_t *cores)
{
	struct metric metric = metric_begin(out, "drops", "counter", "Packets dropped, by reason");
	for (size_t i = 0; i < json_array_size(cores); i++) {
		struct core_label label = core_label(json_array_get(cores, i));
		json_t *drops = json_object_get(json_array_get(cores, i), "drops");
		for (void *at = json_object_iter(drops); at; at = json_object_iter_next(drops, at))
			add_value(&metric,
				  LABELS("core", label.text, "reason", json_object_iter_key(at)),
				  json_object_iter_value(at));
	}
}

/* Of the core's four buckets to each power of two, the last is shown. */
static void add_lateness(const struct metric *metric, const char *core, const uint64_t *buckets)
{
	double ticks = 0, sum_us = 0, start_us = 0;
	char limit[32];

	for (unsigned i = 0; i < LATENESS_BUCKETS; i++) {
		double end_us = (double)lateness_bucket_limit_us(i) + 1;
		ticks += (double)buckets[i];
		sum_us += (double)buckets[i] * (start_us + end_us - 1) / 2;
		start_us = end_us;
		bool is_last = i + 1 == LATENESS_BUCKETS; /* which also holds all that is later */
		format_into(limit, sizeof limit, "%.9g", end_us * metric->scale);
		if (i % 4 == 3)
			metric_add_part(metric, "_bucket",
					LABELS("core", core, "le", is_last ? "+Inf" : limit),
					ticks);
	}
	metric_add_part(metric, "_sum", LABELS("core", core), sum_us * metric->scale);
	metric_add_part(metric, "_count", LABELS("core", core), ticks);
}

static void write_lateness(FILE *out, const json_t *cores, const struct stats *stats)
{
	struct metric metric =
		metric_begin(out, "tick_lateness_us", "histogram",
			     "How long after their time ticks ran; the sum is within an eighth");
	for (size_t i = 0; i < json_array_size(cores); i++) {
		const json_t *core = json_array_get(cores, i);
		struct core_label label = core_label(core);
		add_lateness(&metric, label.text,
			     stats_newest(stats)->cores[number_at(core, "queue")].lateness);
	}
}

/* A counter that stands still would read as a rate of zero. */
static void remove_stale(json_t *status)
{
	json_t *cores = json_object_get(status, "cores");
	if (!json_is_true(json_object_get(status, "stale")))
		return;
	for (size_t i = json_array_size(cores); i--;)
		if (json_is_true(json_object_get(json_array_get(cores, i), "stale")))
			json_array_remove(cores, i);
	json_object_del(status, "load");
	for (const char **key = WORDS("uptime_s", "port", "nic", "pools");
	     *key && !json_array_size(cores); key++)
		json_object_del(status, *key);
}

void metrics_write(struct evbuffer *page, const struct status_sources *sources)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	json_t *status = status_json(sources);
	remove_stale(status);
	json_t *cores = json_object_get(status, "cores"), *port = json_object_get(status, "port");
	json_t *pools = json_object_get(status, "pools");

	write_identity(out, status);
	for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
		write_figure(out, &FIGURES[i], status);
	if (json_is_object(port))
		write_port(out, port);
	write_pools(out, pools, "size", "pool_buffers", "Packet buffers in the pool");
	write_pools(out, pools, "in_use", "pool_buffers_in_use", "Packet buffers that are taken");
	for (size_t i = 0; i < COUNT_OF(CORE_FIGURES); i++)
		write_core_figure(out, &CORE_FIGURES[i], cores);
	write_drops(out, cores);
	write_lateness(out, cores, &sources->mirror->stats);
	json_decref(status);
	fclose(out);
	evbuffer_add(page, must(text), size);
	free(text);
}
