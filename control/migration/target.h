/* A room coming to this node. departure.h has the other side of a handover. */
#pragma once

#include "control/migration/peer_rpc.h"

letter_reader arrival_take_handover, arrival_take_history;

/* Once Redis has the new run's `record`: tells the former owner and the matchmakers. */
void arrival_announce(struct node *node, const struct room *room, const json_t *record);
