/* Tells systemd that the dataplane is alive, but only while every worker is turning. */
#pragma once

#include "dataplane/worker/workers.h"

struct watchdog {
	uint64_t interval_us, due_us;
	uint64_t polls[CORES_MAX]; /* at the last look */
};

struct watchdog watchdog_start(uint64_t now_us);
void watchdog_feed(struct watchdog *watchdog, const struct workers *workers, uint64_t now_us);
