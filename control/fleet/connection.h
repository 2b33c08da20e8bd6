/*
 * One pipelined connection to Redis. hiredis encodes and parses; libevent connects, resolves names
 * and keeps time, none of which hiredis 0.14 can do without blocking.
 */
#pragma once

#include <event2/event.h>
#include <hiredis/hiredis.h>

#include "common/config.h"

/* A command, or a script's keys or arguments. */
#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

enum { WORDS_MAX = 32, REDIS_SILENCE_MS = 3000 };

/* Called exactly once. `reply` is never an error: it is NULL if the connection failed. */
typedef void redis_replied(void *context, const redisReply *reply);

/* An error reply fails the connection too, so that all trouble has one way of recovery. */
typedef void connection_failed(void *context, const char *cause);

struct connection;

struct connection *connection_new(struct event_base *loop, const struct redis_url *url,
				  connection_failed *failed, void *context);
void connection_free(struct connection *connection);

/* Also logs in and selects the database. Commands may follow at once. */
void connection_open(struct connection *connection);

/* Gives NULL to all who wait for a reply, and does not call `failed`. */
void connection_close(struct connection *connection);

/* `replied` may be NULL. A closed connection calls it before returning. */
void connection_send(struct connection *connection, const char **words, redis_replied *replied,
		     void *context);

/* The text of an array's element, or "". */
const char *reply_text(const redisReply *array, size_t index);
