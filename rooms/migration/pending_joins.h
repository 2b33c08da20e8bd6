/*
 * The latest JOINs for a room that is being taken over. Clients ask less and less often, so these
 * are answered as soon as control decides. To the client, that is a JOIN that was long on its way.
 */
#pragma once

#include "rooms/room/join_request.h"

enum {
	PENDING_JOINS_MAX = 16,
	/* Long enough to outlast two lost repeats. */
	PENDING_JOIN_LIFE_US = 3 * JOIN_INTERVAL_US_MAX,
};

struct pending_join {
	struct handshake handshake;
	struct peer from;
	uint64_t heard_us;
};

struct pending_joins {
	struct pending_join *joins; /* PENDING_JOINS_MAX of scratch memory, or NULL */
	unsigned count;
};

typedef void join_handler(struct engine *engine, const struct inbound *datagram);

/* Replaces the seat's last. One for which there is no space is answered when it comes again. */
void pending_joins_add(struct pending_joins *pending, const struct join_request *request);

/* False if the JOIN at `index` is too old to be answered. */
bool pending_joins_get(struct engine *engine, const struct pending_joins *pending, unsigned index,
		       struct join_request *request);

/* Gives each to `handle` as the datagram that it was. */
void pending_joins_replay(struct engine *engine, const struct pending_joins *pending,
			  join_handler *handle);
void pending_joins_free(struct engine *engine, struct pending_joins *pending);
