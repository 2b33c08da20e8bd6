/* A room coming to this node. source.h has the other side of a handover. */
#pragma once

#include "control/migration/peer_rpc.h"

peer_handler target_take_handover, target_take_history;

/* Once Redis has the new run's `record`: tells the former owner and the matchmakers. */
void target_announce(struct node *node, const struct local_room *room, const json_t *record);
