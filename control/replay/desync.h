/* What explains a desync, stored beside the replay: the events, and the logs that clients send. */
#pragma once

#include "control/replay/replays.h"

/* Stores the event, and adds to it `logs`: how the paths of its files begin. */
void desync_store_event(struct replays *replays, struct local_room *room, json_t *event);

void desync_store_log(struct replays *replays, const struct local_room *room,
		      const struct ipc_desync_log *message, struct bytes piece);
