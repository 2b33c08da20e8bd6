/*
 * One socket to one Redis or Sentinel. hiredis encodes and parses; libevent carries the bytes and
 * keeps time, which hiredis 0.14 can't do without blocking, nor with TLS.
 */
#pragma once

#include <hiredis/hiredis.h>

#include "control/redis/connector.h"

/* A command, or a script's keys or arguments. */
#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

/* Each is called from the event loop, and may close the transport or open it anew. */
struct transport_handlers {
	void (*ready)(void *context); /* logged in: commands may follow */
	void (*replied)(void *context, const redisReply *reply); /* in order, errors included */
	void (*failed)(void *context, const char *cause);        /* and is closed */
};

struct redis_transport;

/* `url` gives the login, the database and whether to use TLS. */
struct redis_transport *transport_new(struct event_base *loop, const struct config *config,
				      const struct redis_url *url,
				      const struct transport_handlers *handlers, void *context);
void transport_free(struct redis_transport *transport);

void transport_open(struct redis_transport *transport, const struct redis_server *server);
void transport_close(struct redis_transport *transport);

/* This end of the socket, which is loopback for a Unix one. False if it is closed. */
bool transport_local_address(const struct redis_transport *transport, struct address *address);

struct encoded {
	char *bytes; /* for redisFreeCommand() */
	size_t size;
};

struct encoded transport_encode(const char **words);
void transport_write(struct redis_transport *transport, struct encoded command);
void transport_send(struct redis_transport *transport, const char **words);

/* The text of an array's element, or "". */
const char *reply_text(const redisReply *array, size_t index);
