#include "gateway/core/connection.h"

/* For the client to take the reason, and answer. */
enum { CLOSE_MS = 500 };

static void set_deadline(struct connection *connection, uint64_t in_ms)
{
	connection->deadline_ms = uv_now(&connection->worker->loop) + in_ms;
}

static void log_refusal(struct connection *connection, enum close_reason reason, const char *origin)
{
	struct gateway_worker *worker = connection->worker;
	admission_log_refusal(&worker->gateway->admission, reason, &connection->client, origin,
			      uv_now(&worker->loop));
}

static bool take_place(struct connection *connection, const struct address *client)
{
	struct gateway *gateway = connection->worker->gateway;
	connection->place = admission_enter(&gateway->admission, &gateway->config, client);
	if (connection->place.kind != PLACE_ADMITTED)
		log_refusal(connection, connection->place.refusal, "");
	if (connection->place.kind == PLACE_NONE)
		connection_end(connection, connection->place.refusal);
	return !connection->closing;
}

bool connection_start(struct connection *connection, struct gateway_worker *worker,
		      const struct carrier *carrier, const struct address *peer, bool is_proxy)
{
	*connection =
		(struct connection){worker, carrier, .client = *peer, .reason = CLOSE_no_upgrade};
	LIST_INSERT_HEAD(&worker->connections, connection, link);
	set_deadline(connection, (uint64_t)worker->config->gateway.handshake_s * MS_PER_S);
	if (!worker->gateway->stopping)
		return take_place(connection, is_proxy ? NULL : peer);
	connection_end(connection, CLOSE_stopping);
	return false;
}

bool connection_identify(struct connection *connection, const struct address *client)
{
	connection->client = *client;
	if (connection->place.kind == PLACE_REFUSED)
		return true;
	admission_leave(&connection->worker->gateway->admission, &connection->place);
	return take_place(connection, client);
}

/* Only browsers can be held to an origin. Other clients send none, or any that they like. */
bool connection_establish(struct connection *connection, const char *origin)
{
	struct gateway_worker *worker = connection->worker;
	if (connection->place.kind != PLACE_ADMITTED)
		connection_end(connection, connection->place.refusal);
	else if (*origin && !admission_allows_origin(&worker->config->gateway.origins, origin))
		connection_refuse(connection, CLOSE_origin, origin);
	if (connection->closing)
		return false;
	connection->route = routes_add(&worker->routes, connection);
	connection->reason = CLOSE_peer;
	connection_keep_alive(connection);
	return true;
}

void connection_keep_alive(struct connection *connection)
{
	set_deadline(connection, (uint64_t)connection->worker->config->gateway.idle_s * MS_PER_S);
}

void connection_end(struct connection *connection, enum close_reason reason)
{
	if (connection->closing)
		return;
	connection->closing = true;
	connection->reason = reason;
	set_deadline(connection, CLOSE_MS);
}

void connection_refuse(struct connection *connection, enum close_reason reason, const char *origin)
{
	log_refusal(connection, reason, origin);
	connection_end(connection, reason);
}

void connection_finish(struct connection *connection)
{
	struct gateway_worker *worker = connection->worker;
	bool was_refused = connection->place.kind == PLACE_REFUSED;
	worker->counters.closes[was_refused ? connection->place.refusal : connection->reason]++;
	admission_leave(&worker->gateway->admission, &connection->place);
	if (connection->route)
		routes_remove(&worker->routes, connection->route);
	LIST_REMOVE(connection, link);
}

static void expire(struct connection *connection)
{
	bool can_be_told = connection->route && !connection->closing;
	enum close_reason overdue = connection->route ? CLOSE_idle : CLOSE_handshake_timeout;
	connection_end(connection,
		       connection->worker->gateway->stopping ? CLOSE_stopping : overdue);
	(can_be_told ? connection->carrier->close : connection->carrier->abort)(connection);
}

void connections_sweep(struct gateway_worker *worker)
{
	uint64_t now_ms = uv_now(&worker->loop);
	bool stopping = worker->gateway->stopping;
	for (struct connection *at = LIST_FIRST(&worker->connections), *next; at; at = next) {
		next = LIST_NEXT(at, link);
		if (now_ms >= at->deadline_ms || (stopping && !at->closing))
			expire(at);
	}
}
