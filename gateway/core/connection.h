/* One client, whatever carries its datagrams. A carrier's own struct begins with this one. */
#pragma once

#include "gateway/core/gateway.h"
#include "protocol/cursor.h"

struct connection;

struct carrier {
	/* False if it would have had to wait. SEND_HEADROOM bytes before `message` may be used. */
	bool (*send)(struct connection *connection, uint8_t *message, size_t size);
	/* Tells the client why it is closing. Both may finish the connection at once. */
	void (*close)(struct connection *connection);
	void (*abort)(struct connection *connection);
};

enum { SEND_HEADROOM = 32 };

struct connection {
	struct gateway_worker *worker;
	const struct carrier *carrier;
	LIST_ENTRY(connection) link;
	struct address client; /* or its proxy, until that has said */
	struct place place;
	uint32_t route; /* 0 until it is open */

	uint64_t deadline_ms; /* of the handshake, then of the next datagram, then of the close */
	bool closing;
	enum close_reason reason;

	/* What it has sent in the second that ends then. */
	uint64_t second_ends_ms;
	uint32_t messages, fragments;
};

/* If either is false there is no place even to explain that, and it must be finished now. */
bool connection_start(struct connection *connection, struct gateway_worker *worker,
		      const struct carrier *carrier, const struct address *peer, bool is_proxy);
bool connection_identify(struct connection *connection, const struct address *client);

/* After the handshake. `origin` is empty if there was none. False if it is closing instead. */
bool connection_establish(struct connection *connection, const char *origin);

/* Puts off its idle timeout. */
void connection_keep_alive(struct connection *connection);

/* Notes why it ends, unless that is known. Its carrier has a moment to tell the client. */
void connection_end(struct connection *connection, enum close_reason reason);
void connection_refuse(struct connection *connection, enum close_reason reason, const char *origin);

/* Before its carrier frees it. */
void connection_finish(struct connection *connection);

/* Ends the connections that are overdue, or all if the gateway is stopping. */
void connections_sweep(struct gateway_worker *worker);
