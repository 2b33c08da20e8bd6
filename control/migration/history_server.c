#include "control/migration/history_server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/listener.h>
#include <search.h>
#include <sodium.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/socket_name.h"
#include "control/base/memory.h"
#include "control/migration/history_protocol.h"
#include "control/replay/parts.h"
#include "protocol/numbers.h"

enum {
	CONNECTIONS_AT_ONCE = 256,
	HANDSHAKE_MS = 5000,
	IDLE_MS = 60000,
	/* A new owner that can reach this node asks well within this. */
	OFFER_LIFE_MS = 10000,
	OUTPUT_BYTES_MAX = HISTORY_REQUESTS_MAX * HISTORY_CHUNK_BYTES,
};

/* The end of the year 9999, beyond which a time makes no file name. */
#define CREATED_UNIX_MS_MAX UINT64_C(253402300799999)

struct history_offer {
	struct room_identity identity; /* first, for the tree; without its secret */
	uint32_t epoch;
	uint64_t made_ms;
	TAILQ_ENTRY(history_offer) link;
};

struct peer_connection {
	struct history_server *server;
	struct bufferevent *stream; /* NULL once it is closed */
	struct event *deadline;
	unsigned reads; /* that the disk is at */
};

struct pending_read {
	struct peer_connection *connection;
	uint32_t tag;
};

static int compare_instances(const void *a, const void *b)
{
	return memcmp(a, b, INSTANCE_BYTES);
}

static void withdraw(struct history_server *server, const struct room_identity *identity,
		     uint32_t epoch)
{
	struct history_offer **found =
		tfind(identity, &server->offers_by_instance, compare_instances);
	struct history_offer *offer = found && (*found)->epoch <= epoch ? *found : NULL;
	part_release(server->replays, (struct part_name){identity, .epoch = epoch});
	if (!offer)
		return;
	tdelete(offer, &server->offers_by_instance, compare_instances);
	TAILQ_REMOVE(&server->offers, offer, link);
	server->offer_count--;
	free(offer);
}

void history_server_offer(struct history_server *server, const struct local_room *room)
{
	if (room->history_was_released) {
		withdraw(server, &room->identity, room->epoch);
		return;
	}
	struct history_offer *offer = allocate_zeroed(sizeof *offer);
	*offer = (struct history_offer){room->identity, room->epoch, .made_ms = monotonic_ms()};
	memset(offer->identity.secret, 0, KEY_BYTES);
	if (*(void **)must(tsearch(offer, &server->offers_by_instance, compare_instances)) !=
	    offer) {
		free(offer);
		return;
	}
	TAILQ_INSERT_TAIL(&server->offers, offer, link);
	server->offer_count++;
}

static void expire_offers(void *context)
{
	struct history_server *server = context;
	unsigned count = server->offer_count;
	for (struct history_offer *offer = TAILQ_FIRST(&server->offers), *next;
	     offer && monotonic_ms() - max(offer->made_ms, server->served_ms) > OFFER_LIFE_MS;
	     offer = next) {
		next = TAILQ_NEXT(offer, link);
		withdraw(server, &offer->identity, offer->epoch);
	}
	if (count != server->offer_count)
		log_warning(
			"the history of %u rooms was not fetched, so their players must upload it; "
			"see that other nodes can reach this one's [node] peer_listen",
			count - server->offer_count);
}

static void free_if_done(struct peer_connection *connection)
{
	if (connection->stream || connection->reads)
		return;
	connection->server->connection_count--;
	free(connection);
}

static void hang_up(void *context)
{
	struct peer_connection *connection = context;
	bufferevent_free(connection->stream);
	timer_free(connection->deadline);
	connection->stream = NULL;
	free_if_done(connection);
}

static void reply(struct peer_connection *connection, uint32_t tag, enum history_status status,
		  struct bytes chunk)
{
	struct history_reply head = {tag, status, (uint32_t)chunk.size};
	bufferevent_write(connection->stream, &head, sizeof head);
	if (chunk.size)
		bufferevent_write(connection->stream, chunk.data, chunk.size);
}

static void on_chunk_read(void *context, struct bytes chunk)
{
	struct pending_read *read = context;
	struct peer_connection *connection = read->connection;
	connection->reads--;
	connection->server->served_ms = monotonic_ms();
	connection->server->served_bytes += chunk.size;
	if (connection->stream)
		reply(connection, read->tag, chunk.data ? HISTORY_CHUNK : HISTORY_MISSING, chunk);
	free(read);
	free_if_done(connection);
}

static void take_request(struct peer_connection *connection, const struct history_request *request)
{
	struct history_server *server = connection->server;
	struct room_identity identity = {
		.created_unix_ms = min(request->created_unix_ms, CREATED_UNIX_MS_MAX)};
	memcpy(identity.instance, request->instance, INSTANCE_BYTES);
	memcpy(identity.name, request->room, NAME_BYTES_MAX);
	struct local_room *room = rooms_find(&server->mirror->rooms, identity.instance);
	bool is_recording = room && room->replay.recorder;

	if (request->verb == HISTORY_RELEASE) {
		if (room && room->epoch <= request->epoch)
			room->history_was_released = true;
		withdraw(server, &identity, request->epoch);
	} else if (!server->mirror->complete || (is_recording && room->epoch <= request->epoch)) {
		reply(connection, request->tag, HISTORY_NOT_YET, (struct bytes){0});
	} else {
		struct pending_read *read = allocate_zeroed(sizeof *read);
		*read = (struct pending_read){connection, request->tag};
		connection->reads++;
		if (!is_recording && !request->offset) /* a crash may have left it */
			part_set_aside(server->replays, &identity, 0);
		part_read(server->replays,
			  (struct part_name){&identity, request->epoch,
					     request->verb == HISTORY_READ_REPLAY},
			  request->offset, HISTORY_CHUNK_BYTES, on_chunk_read, read);
	}
}

static void on_readable(struct bufferevent *stream, void *context)
{
	struct peer_connection *connection = context;
	struct history_request request;
	timer_set(connection->deadline, IDLE_MS);
	while (evbuffer_get_length(bufferevent_get_input(stream)) >= sizeof request) {
		/* No node asks for more at once, so memory is bounded. */
		if (connection->reads > HISTORY_REQUESTS_MAX ||
		    evbuffer_get_length(bufferevent_get_output(stream)) > 2 * OUTPUT_BYTES_MAX) {
			hang_up(connection);
			return;
		}
		bufferevent_read(stream, &request, sizeof request);
		take_request(connection, &request);
	}
}

static void on_event(struct bufferevent *stream, short what, void *connection)
{
	(void)stream;
	if (!(what & BEV_EVENT_CONNECTED))
		hang_up(connection);
}

void history_server_serve(struct history_server *server, struct bufferevent *stream)
{
	struct peer_connection *connection = allocate_zeroed(sizeof *connection);
	*connection = (struct peer_connection){
		server, stream, .deadline = timer_new(server->loop, hang_up, connection)};
	server->connection_count++;
	timer_set(connection->deadline, HANDSHAKE_MS);
	bufferevent_setcb(stream, on_readable, NULL, on_event, connection);
	bufferevent_enable(stream, EV_READ);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t socket,
			struct sockaddr *peer, int size, void *context)
{
	struct history_server *server = context;
	(void)listener, (void)peer, (void)size;
	if (server->connection_count < CONNECTIONS_AT_ONCE)
		history_server_serve(server, peer_tls_accept(server->tls, socket));
	else
		evutil_closesocket(socket);
}

/* With port 0, any port will do. */
static bool listen_at(struct history_server *server, struct address address, struct error *error)
{
	char text[ADDRESS_TEXT_BYTES];
	union socket_name name;
	if (server->listener && !memcmp(address.ip, server->address.ip, sizeof address.ip))
		return true;
	socklen_t size = socket_name_from_address(&name, &address);
	struct evconnlistener *listener = evconnlistener_new_bind(
		server->loop, on_accepted, server,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1, &name.any,
		(int)size);
	if (!listener)
		return fail(error, "peer_listen: cannot listen on %s: %s",
			    address_format(&address, text), strerror(errno));
	if (server->listener)
		evconnlistener_free(server->listener);
	server->listener = listener;
	getsockname(evconnlistener_get_fd(listener), &name.any, &size);
	server->address = socket_name_to_address(&name);
	return true;
}

static bool is_wildcard(const struct address *address)
{
	size_t from = address_is_ipv4(address) ? MAPPED_IPV4_AT : 0;
	return sodium_is_zero(address->ip + from, sizeof address->ip - from);
}

static bool has_configured_address(const struct history_server *server)
{
	const struct address *configured = &server->mirror->config->node.peer_listen;
	return configured->port || !sodium_is_zero(configured->ip, sizeof configured->ip);
}

bool history_server_announce(struct history_server *server, struct address local,
			     struct error *error)
{
	local.port = 0;
	if (!has_configured_address(server) && !listen_at(server, local, error))
		return false;
	local.port = server->address.port;
	address_format(is_wildcard(&server->address) ? &local : &server->address,
		       server->announced);
	return true;
}

bool history_server_start(struct history_server *server, struct error *error)
{
	TAILQ_INIT(&server->offers);
	timer_repeat(server->loop, MS_PER_S, expire_offers, server);
	return !has_configured_address(server) ||
	       listen_at(server, server->mirror->config->node.peer_listen, error);
}
