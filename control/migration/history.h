/* Sends a room's log after it, newest first. What does not arrive is fetched from the players. */
#pragma once

#include "control/node.h"

typedef void history_sent(struct node *node, struct local_room *room);

/* All before `end_record`. `sent` is called after a failure too, but not if the room has gone. */
void history_send(struct node *node, struct local_room *room, uint32_t end_record, const char *to,
		  history_sent *sent);
