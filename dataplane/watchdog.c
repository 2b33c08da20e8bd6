#include "dataplane/watchdog.h"

#include <inttypes.h>

#include "common/log.h"
#include "common/notify.h"

struct watchdog watchdog_start(uint64_t now_us)
{
	uint64_t interval_us = notify_interval_us();
	return (struct watchdog){.interval_us = interval_us, .due_us = now_us + interval_us};
}

/* Even a core that sleeps while idle turns ten times a second. */
void watchdog_feed(struct watchdog *watchdog, const struct workers *workers, uint64_t now_us)
{
	if (!watchdog->interval_us || now_us < watchdog->due_us)
		return;
	watchdog->due_us = now_us + watchdog->interval_us;
	bool all_turn = true;
	for (unsigned i = 0; i < workers->count; i++) {
		uint64_t polls =
			__atomic_load_n(&workers->list[i].queue->counters.polls, __ATOMIC_RELAXED);
		if (polls == watchdog->polls[i]) {
			log_error("core %u is stuck: it has not polled for %" PRIu64 " ms",
				  workers->config->dataplane.cores.cpus[i],
				  watchdog->interval_us / US_PER_MS);
			all_turn = false;
		}
		watchdog->polls[i] = polls;
	}
	if (all_turn)
		notify_alive();
}
