/* Finding a player's seats across the fleet. Every node is asked, so joins pay for no index. */
#pragma once

#include "control/fleet/peers.h"
#include "control/migration/peer_rpc.h"
#include "control/rooms/mirror.h"

enum { SEARCH_WITHIN_MS = 2000 };

struct searches {
	struct event_base *loop;
	struct mirror *mirror;
	const struct peers *peers;
	const struct peer_rpc *rpc;
	LIST_HEAD(, search) all;
};

/* Takes `result`, which has `seats`, and the nodes that left the question `unanswered`. */
typedef void search_ended(void *context, json_t *result);

/* `ended` runs after this call, within SEARCH_WITHIN_MS. */
void search_fleet(struct searches *searches, const char *player, search_ended *ended,
		  void *context);

/* A FIND or a FOUND. */
void searches_take_message(struct searches *searches, const struct peer_message *message);
