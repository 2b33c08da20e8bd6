/* Serves the files of rooms that have left this node to their new owners. */
#pragma once

#include <sys/queue.h>

#include "control/migration/peer_tls.h"
#include "control/replay/replays.h"

struct history_server {
	struct event_base *loop;
	const struct mirror *mirror;
	struct replays *replays;
	struct peer_tls *tls;

	struct evconnlistener *listener;
	struct address address;
	char announced[ADDRESS_TEXT_BYTES];
	unsigned connection_count;

	/* The files that a drain waits for, until they are fetched or nobody has asked for long. */
	void *offers_by_instance;
	TAILQ_HEAD(, history_offer) offers;
	unsigned offer_count;
	uint64_t served_ms, served_bytes;
};

/* Listens at once if the settings say where. */
bool history_server_start(struct history_server *server, struct error *error);

/* Given this node's end of its connection to Redis, which other nodes can most likely reach. */
bool history_server_announce(struct history_server *server, struct address local,
			     struct error *error);

/* Takes over a connection, on which TLS is no more its concern. */
void history_server_serve(struct history_server *server, struct bufferevent *stream);

/* For a room that has just been handed over, and whose recorder has stopped. */
void history_server_offer(struct history_server *server, const struct local_room *room);
