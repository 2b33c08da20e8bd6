/*
 * Asks the Sentinels for the master, and goes on asking: after a planned failover, the old master
 * takes writes for some seconds more, and loses them all.
 */
#pragma once

#include "control/redis/transport.h"

/* Gives the master, or else NULL and the cause. */
typedef void sentinel_told(void *context, const struct redis_server *master, const char *cause);

struct sentinel;

struct sentinel *sentinel_new(struct event_base *loop, const struct config *config,
			      sentinel_told *told, void *context);
void sentinel_free(struct sentinel *sentinel);

/* Asks now, and again each second. A Sentinel that fails is replaced by the next. */
void sentinel_watch(struct sentinel *sentinel);
void sentinel_stop(struct sentinel *sentinel);

/* Stops, and leaves the next question to another Sentinel. */
void sentinel_distrust(struct sentinel *sentinel);
