#include "control/http/status.h"

#include <math.h>

#include "control/http/connection_limit.h"

/* The counters of one core or of all, now and about a second ago. */
struct window {
	const struct core_counters *now, *then;
	uint64_t elapsed_us;
	unsigned cores;
	bool is_stale;
};

/* What is of the last second, and so unknown without its samples. */
static const char *const RATES[] = {
	"busy", "astray", "rx_pps", "tx_pps", "rx_bps", "tx_bps", "recent_tick_lateness_us"};

static double per_us(const struct window *window, uint64_t now, uint64_t then)
{
	return window->elapsed_us ? (double)(now - then) / (double)window->elapsed_us : 0;
}

static void put_rate(json_t *json, const char *key, const struct window *window, uint64_t now,
		     uint64_t then)
{
	put_number(json, key, (uint64_t)llround(per_us(window, now, then) * US_PER_S));
}

static json_t *lateness_json(const uint64_t buckets[LATENESS_BUCKETS])
{
	json_t *json = json_object();
	put_number(json, "p50", lateness_quantile_us(buckets, 0.5));
	put_number(json, "p99", lateness_quantile_us(buckets, 0.99));
	put_number(json, "p999", lateness_quantile_us(buckets, 0.999));
	return json;
}

static json_t *drops_json(const struct core_counters *counters)
{
	json_t *json = json_object();
#define PUT_DROP(symbol, name, help) put_number(json, name, counters->drops[symbol]);
	DROPS(PUT_DROP)
	return json;
}

static double astray_share(const struct core_counters *now, const struct core_counters *then)
{
	uint64_t astray = now->handed_off - then->handed_off + now->drops[DROP_HANDOFF_FULL] -
			  then->drops[DROP_HANDOFF_FULL];
	return fmin((double)astray / fmax((double)(now->rx_packets - then->rx_packets), 1), 1);
}

static json_t *put_counters(json_t *json, const struct window *window)
{
	const struct core_counters *now = window->now, *then = window->then;
	double busy = per_us(window, now->busy_us, then->busy_us) / fmax(window->cores, 1);
	uint64_t recent[LATENESS_BUCKETS];

#define PUT_COUNTER(name, help) put_number(json, #name, now->name);
	GAUGES(PUT_COUNTER)
	put_fraction(json, "busy", fmin(busy, 1));
	put_fraction(json, "astray", astray_share(now, then));
	put_rate(json, "rx_pps", window, now->rx_packets, then->rx_packets);
	put_rate(json, "tx_pps", window, now->tx_packets, then->tx_packets);
	put_rate(json, "rx_bps", window, 8 * now->rx_bytes, 8 * then->rx_bytes);
	put_rate(json, "tx_bps", window, 8 * now->tx_bytes, 8 * then->tx_bytes);
	TOTALS(PUT_COUNTER)

	for (unsigned i = 0; i < LATENESS_BUCKETS; i++)
		recent[i] = now->lateness[i] - then->lateness[i];
	put(json, "tick_lateness_us", lateness_json(now->lateness));
	put(json, "recent_tick_lateness_us", lateness_json(recent));
	put(json, "drops", drops_json(now));
	put(json, "stale", json_boolean(window->is_stale));
	for (size_t i = 0; i < COUNT_OF(RATES) && (window->is_stale || !window->elapsed_us); i++)
		put(json, RATES[i], json_null());
	return json;
}

static json_t *cores_json(const struct mirror *mirror, uint64_t elapsed_us, uint64_t now_ms)
{
	const struct stats_sample *now = stats_newest(&mirror->stats);
	const struct stats_sample *then = stats_oldest(&mirror->stats);
	json_t *cores = json_array();

	for (unsigned i = 0; i < mirror->stats.core_count; i++) {
		json_t *core = json_object();
		put_number(core, "core", mirror->hello.cpus[i]);
		put_number(core, "queue", i);
		put_number(core, "udp_port", mirror->config->dataplane.udp_port + i);
		put_counters(core, &(struct window){&now->cores[i], &then->cores[i], elapsed_us, 1,
						    !stats_are_live(&mirror->stats, i, now_ms)});
		json_array_append_new(cores, core);
	}
	return cores;
}

static const char *gateway_state_name(enum gateway_state state)
{
	if (state == GATEWAY_NONE)
		return NULL;
	return state == GATEWAY_RESOLVED ? "resolved" : "unresolved";
}

static void put_link(json_t *json, const struct ipc_stats *head)
{
	put_text(json, "link", head->link_up ? "up" : "down");
	put(json, "link_mbps", head->link_mbps ? json_integer(head->link_mbps) : json_null());
	put_number(json, "link_losses", head->link_losses);
	put_number(json, "members", head->members);
	put_number(json, "members_up", head->members_up);
	put_text(json, "gateway", gateway_state_name(head->gateway));
	put_text(json, "gateway6", gateway_state_name(head->gateway6));
}

static json_t *port_json(const struct mirror *mirror)
{
	const struct ipc_stats *head = &stats_newest(&mirror->stats)->head;
	if (!mirror->stats.taken)
		return json_null();
	json_t *json = json_object();
#define PUT_FIELD(name) put_text(json, #name, mirror->hello.name)
	PUT_FIELD(driver);
	put_text(json, "steering", head->steering);
	put_text(json, "steering_reason", head->steering_reason);
	PUT_FIELD(fan_out);
	PUT_FIELD(fan_out_reason);
	PUT_FIELD(checksums);
	PUT_FIELD(checksums_reason);
	put_link(json, head);
	put(json, "addresses", addresses_json(mirror_core_addresses(mirror, 0)));
	return json;
}

static json_t *nic_json(const struct ipc_stats *head)
{
	if (!head->has_nic)
		return json_null();
	json_t *json = json_object();
#define PUT_NIC_COUNTER(name, help) put_number(json, #name, head->nic.name);
	NIC_TOTALS(PUT_NIC_COUNTER)
	return json;
}

static void put_pool(json_t *json, const char *name, struct pool_use pool)
{
	if (pool.size)
		put(json, name,
		    json_pack("{sIsI}", "size", (json_int_t)pool.size, "in_use",
			      (json_int_t)pool.in_use));
}

static json_t *pools_json(const struct ipc_stats *head)
{
	json_t *json = json_object();
#define PUT_POOL(symbol, name, help) put_pool(json, name, head->pools[symbol]);
	POOLS(PUT_POOL)
	return json;
}

static json_t *redis_json(const struct status_sources *sources)
{
	const char *problem = lease_problem(sources->lease);
	json_t *json = json_object();
	put(json, "connected", json_boolean(!problem));
	put_text(json, "url", sources->config->redis.url.shown);
	put_text(json, "fleet", sources->config->redis.fleet);
	put_text(json, "error", problem);
	return json;
}

static json_t *fleet_json(const struct standbys *standbys)
{
	struct fleet_summary summary = peers_summarize(standbys->peers);
	json_t *json = json_object();
	put_number(json, "nodes", summary.live_count);
	put(json, "survives_node_loss",
	    json_boolean(summary.survives_node_loss && !standbys->unprotected_count));
	put_number(json, "rooms_unprotected", standbys->unprotected_count);
	return json;
}

json_t *status_json(const struct status_sources *sources)
{
	const struct mirror *mirror = sources->mirror;
	const struct stats_sample *newest = stats_newest(&mirror->stats);
	const struct stats_sample *oldest = stats_oldest(&mirror->stats);
	unsigned cores = mirror->stats.core_count;
	struct core_counters now = stats_sum(newest, cores), then = stats_sum(oldest, cores);
	struct window all = {&now, &then, newest->head.uptime_us - oldest->head.uptime_us, cores,
			     !cores};
	uint64_t now_ms = monotonic_ms();
	for (unsigned i = 0; i < cores; i++)
		all.is_stale |= !stats_are_live(&mirror->stats, i, now_ms);
	struct health health = lease_health(sources->lease);
	json_t *json = json_object();

	put_text(json, "node", sources->config->node.name);
	put_text(json, "version", TICKRELAY_VERSION);
	put_text(json, "state", health.state);
	put(json, "healthy", json_boolean(health.healthy));
	put_text(json, "problem", *health.problem ? health.problem : NULL);
	put(json, "stale", json_boolean(all.is_stale));
	put_number(json, "uptime_s", newest->head.uptime_us / US_PER_S);
	put_number(json, "rooms", now.rooms);
	put_number(json, "players", now.players);
	put_fraction(json, "load", load_of(mirror));
	put(json, "port", port_json(mirror));
	put(json, "nic", nic_json(&newest->head));
	put(json, "pools", pools_json(&newest->head));
	put(json, "cores", cores_json(mirror, all.elapsed_us, now_ms));
	put(json, "totals", put_counters(json_object(), &all));
	put(json, "redis", redis_json(sources));
	put(json, "fleet", fleet_json(sources->standbys));
	put(json, "events", write_queue_json(sources->write_queue));
	put(json, "replays", replays_json(sources->replays));
	put_number(json, "http_cut_off", connection_limit_cut_off(sources->connection_limit));
	put_number(json, "clock_steps", sources->replays->wall_clock.steps);
	return json;
}
