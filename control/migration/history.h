/* Sends a room's log after it, newest first. What does not arrive is fetched from the players. */
#pragma once

#include "control/migration/peer_rpc.h"
#include "control/rooms/mirror.h"

struct history_upload {
	struct event_base *loop;
	const struct mirror *mirror;
	const struct peer_rpc *rpc;
	struct room_ref ref;
	uint32_t end_record; /* all before it is yet to go */
	void (*sent)(
		struct local_room *room); /* after a failure too, but not if the room has gone */

	config_name to;
	unsigned back_offs; /* in a row */
};

void history_send(struct history_upload wanted, const char *to);
