#include "control/rooms/health.h"

#include <math.h>

#include "control/base/memory.h"

struct health health_state(bool healthy, const char *state, const char *problem)
{
	struct health health = {.healthy = healthy, .state = state};
	format_into(health.problem, sizeof health.problem, "%s", problem);
	return health;
}

struct health health_of_dataplane(const struct mirror *mirror)
{
	if (!mirror->stats.core_count)
		return health_state(
			false, "no_dataplane",
			"the dataplane is away; start tickrelay-dataplane with this run_dir");

	int stalled = stats_stalled_core(&mirror->stats, monotonic_ms());
	if (stalled >= 0) {
		struct health health = {.state = "stalled"};
		format_into(health.problem, sizeof health.problem,
			    "the poll loop on core %u stands still; see the dataplane's log",
			    mirror->hello.cpus[stalled]);
		return health;
	}
	if (!mirror->complete || !mirror->stats.taken)
		return health_state(false, "starting", "reading the dataplane's rooms");
	if (!stats_newest(&mirror->stats)->head.link_up)
		return health_state(false, "link_down",
				    "the port has no link; check cable and switch");
	return health_state(true, "ready", "");
}

static double used(uint64_t free, uint64_t whole)
{
	return free < whole ? 1 - (double)free / (double)whole : 0;
}

double load_of(const struct mirror *mirror)
{
	const struct stats_sample *newest = stats_newest(&mirror->stats);
	const struct stats_sample *oldest = stats_oldest(&mirror->stats);
	unsigned cores = mirror->stats.core_count;
	struct core_counters now = stats_sum(newest, cores), then = stats_sum(oldest, cores);
	uint64_t core_time_us = (newest->head.uptime_us - oldest->head.uptime_us) * cores;

	if (!mirror->stats.taken)
		return 0;
	double load = used(now.rooms_free, now.rooms_free + now.rooms);
	load = fmax(load, used(now.seats_free, mirror->config->dataplane.max_players));
	load = fmax(load,
		    used(now.history_kb_free, mirror->config->dataplane.history_mb * 1024ULL));
	if (core_time_us)
		load = fmax(load, (double)(now.busy_us - then.busy_us) / (double)core_time_us);
	return fmin(load, 1);
}
