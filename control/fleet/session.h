/*
 * Control's session with Redis: one connection for scripts and one that blocks for requests. They
 * fail and come back together, and each new session loads the scripts again.
 */
#pragma once

#include "control/fleet/keyspace.h"
#include "control/fleet/scripts.h"
#include "control/redis/connection.h"

struct redis;

/* Told of each session's start and end. */
typedef void redis_changed(void *context, bool up);

/* Refuses TLS files that can't be used. */
bool redis_check_url(const struct config *config, struct error *error);

struct redis *redis_new(struct event_base *loop, const struct config *config,
			const struct keyspace *keyspace, redis_changed *changed, void *context);

/* Why the last session ended. */
const char *redis_problem(const struct redis *redis);

/* Ends the session; another is tried shortly. */
void redis_fail(struct redis *redis, const char *cause);

/* Says that the session does its job, so that the next failure is news. */
void redis_confirm(struct redis *redis);

/* Scripts run in the order of these calls. prelude.lua says what precedes `keys` and `values`. */
void redis_run(struct redis *redis, enum script script, const char **keys, const char **values,
	       redis_replied *replied, void *context);

/* For commands that block, for less than REDIS_SILENCE_MS. */
void redis_read(struct redis *redis, const char **words, redis_replied *replied, void *context);

#define NO_WORDS ((const char *[]){NULL})
