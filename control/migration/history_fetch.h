/*
 * Fetches the start of a room that has come here from the disks of its former owners, the latest
 * first. One that cannot be reached is tried again for as long as the room lacks something.
 */
#pragma once

#include <sys/queue.h>

#include "control/fleet/peers.h"
#include "control/migration/peer_tls.h"
#include "control/rooms/room.h"

TAILQ_HEAD(fetch_list, history_fetch);

struct history_fetcher {
	struct event_base *loop;
	const struct peers *peers;
	struct peer_tls *tls;

	LIST_HEAD(, history_source) sources;
	struct fetch_list parked; /* until a former owner can be reached */
	uint64_t arrived_ms;      /* when the newest room came */
};

void history_fetcher_start(struct history_fetcher *fetcher);

/* Once Redis has said who its former owners are. Does nothing the second time. */
void history_fetch_begin(struct history_fetcher *fetcher, struct local_room *room);

/* Puts the room first, since a seat or its closing event waits. */
void history_fetch_expedite(struct local_room *room);

/* Before the room is freed. */
void history_fetch_cancel(struct local_room *room);
