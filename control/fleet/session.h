/*
 * Control's session with Redis: one connection for scripts and one that blocks for requests. They
 * fail and come back together, and each new session loads the scripts again.
 */
#pragma once

#include "control/fleet/batch.h"
#include "control/fleet/keyspace.h"
#include "control/fleet/scripts.h"

struct redis_session;

/* Told of each session's start and end. */
typedef void session_changed(void *context, bool up);

struct redis_session *session_new(struct event_base *loop, const struct config *config,
				  const struct keyspace *keyspace, session_changed *changed,
				  void *context);

const struct keyspace *session_keys(const struct redis_session *redis);

/* This end of the connection, during a session. */
bool session_local_address(const struct redis_session *redis, struct address *address);

/* Why the last session ended. */
const char *session_problem(const struct redis_session *redis);

/* Ends the session; another is tried shortly. */
void session_fail(struct redis_session *redis, const char *cause);

/* Says that the session does its job, so that the next failure is logged. */
void session_confirm(struct redis_session *redis);

/*
 * Scripts are numbered, and those whose writes matter store their serial number. So after an outage
 * or a rollback, one number says which of this node's writes Redis has. Both calls return it.
 */

/* Runs a script after all that came before. common.lua says what precedes `keys` and `values`. */
uint64_t session_run(struct redis_session *redis, enum lua_script script, const char **keys,
		     const char **values, redis_replied *replied, void *context);

/* For a script that stores no serial number, and may overtake the batches. */
void session_run_ahead(struct redis_session *redis, enum lua_script script, const char **keys,
		       const char **values, redis_replied *replied, void *context);

/* Adds to the script's next batch, which may wait some milliseconds for more. */
uint64_t session_batch(struct redis_session *redis, enum lua_script script, struct batch_item item);

/* Somebody waits for the batches, so they go as soon as the event loop is idle. */
void session_hurry(struct redis_session *redis);

/* `stored` if it is from this process, or else 0. */
uint64_t session_own_serial(const struct redis_session *redis, uint64_t stored);

/* For commands that block, for less than REDIS_SILENCE_MS. */
void session_read(struct redis_session *redis, const char **words, redis_replied *replied,
		  void *context);

#define NO_WORDS ((const char *[]){NULL})
