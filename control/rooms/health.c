#include "control/rooms/health.h"

#include <math.h>

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/lease.h"
#include "control/migration/drain.h"
#include "control/rooms/link.h"

static struct health health_state(bool healthy, const char *state, const char *problem)
{
	struct health health = {.healthy = healthy, .state = state};
	format_into(health.problem, sizeof health.problem, "%s", problem);
	return health;
}

struct health health_of_dataplane(const struct node *node)
{
	if (!dataplane_is_connected(node->dataplane))
		return health_state(
			false, "no_dataplane",
			"the dataplane is away; start tickrelay-dataplane with this run_dir");

	int stalled = stats_stalled_core(&node->stats, monotonic_ms());
	if (stalled >= 0) {
		struct health health = {.state = "stalled"};
		format_into(health.problem, sizeof health.problem,
			    "the poll loop on core %u stands still; see the dataplane's log",
			    node->hello.cpus[stalled]);
		return health;
	}
	if (!node->rooms_known || !node->stats.taken)
		return health_state(false, "starting", "reading the dataplane's rooms");
	if (!stats_newest(&node->stats)->head.link_up)
		return health_state(false, "link_down",
				    "the port has no link; check cable and switch");
	return health_state(true, "ready", "");
}

struct health health_of(const struct node *node)
{
	const char *conflict = lease_name_conflict(node->lease);
	if (conflict)
		return health_state(false, "name_taken", conflict);

	struct health health = health_of_dataplane(node);
	if (!health.healthy)
		return health;
	if (!lease_is_held(node->lease))
		return health_state(true, "no_redis",
				    "Redis is away: matches go on, but none can start");
	if (drain_is_on(node->drain))
		return health_state(true, "draining",
				    "rooms move to other nodes; `tickrelay undrain` ends that");
	if (!lease_has_joined(node->lease))
		return health_state(true, "starting", "joining the fleet");
	return health;
}

static double used(uint64_t free, uint64_t whole)
{
	return free < whole ? 1 - (double)free / (double)whole : 0;
}

double load_of(const struct node *node)
{
	const struct stats_sample *newest = stats_newest(&node->stats);
	const struct stats_sample *oldest = stats_oldest(&node->stats);
	unsigned cores = node->stats.core_count;
	struct core_counters now = stats_sum(newest, cores), then = stats_sum(oldest, cores);
	uint64_t core_time_us = (newest->head.uptime_us - oldest->head.uptime_us) * cores;

	if (!node->stats.taken)
		return 0;
	double load = used(now.rooms_free, now.rooms_free + now.rooms);
	load = fmax(load, used(now.seats_free, node->config.dataplane.max_players));
	load = fmax(load, used(now.history_kb_free, node->config.dataplane.history_mb * 1024ULL));
	if (core_time_us)
		load = fmax(load, (double)(now.busy_us - then.busy_us) / (double)core_time_us);
	return fmin(load, 1);
}
