/* Keeps a transport on the server that takes the fleet's writes, by the url or the Sentinels. */
#pragma once

#include "control/redis/transport.h"

struct master;

/* `failed` is told once every way has been tried, or when the server in use is lost. */
struct master *master_new(struct event_base *loop, const struct config *config,
			  const struct transport_handlers *handlers, void *context);
void master_free(struct master *master);

void master_find(struct master *master);
void master_leave(struct master *master);

/* Goes where a Cluster says. `ready` is told again. */
void master_move(struct master *master, const struct redis_server *server);

/* Fails as if the transport had, so that the next search starts at another server. */
void master_reject(struct master *master, const char *cause);

struct redis_transport *master_transport(const struct master *master);
const struct redis_server *master_server(const struct master *master);
