/*
 * One pipelined connection to the Redis that holds the fleet's keys, wherever that is: it tries
 * each host of the url or asks the Sentinels, and follows a Cluster's redirections.
 */
#pragma once

#include "control/redis/transport.h"

/* Called exactly once. `reply` is never an error: it is NULL if the connection failed. */
typedef void redis_replied(void *context, const redisReply *reply);

/* Errors other than redirections fail it too, so that all trouble has one way of recovery. */
typedef void connection_failed(void *context, const char *cause);

struct redis_connection;

struct redis_connection *connection_new(struct event_base *loop, const struct config *config,
					connection_failed *failed, void *context);
void connection_free(struct redis_connection *connection);

/* Also logs in and selects the database. Commands may follow at once. */
void connection_open(struct redis_connection *connection);

/* Gives NULL to all who wait for a reply, and does not call `failed`. */
void connection_close(struct redis_connection *connection);

/* As transport_local_address(). */
bool connection_local_address(const struct redis_connection *connection, struct address *address);

/* `replied` may be NULL. A closed connection calls it before returning. */
void connection_send(struct redis_connection *connection, const char **words,
		     redis_replied *replied, void *context);

/* Like connection_send(), and repeated without `replied` for each server that the keys move to. */
void connection_set_up(struct redis_connection *connection, const char **words,
		       redis_replied *replied, void *context);
