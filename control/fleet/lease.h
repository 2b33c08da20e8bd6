/* This node's place in the fleet: a lease in Redis, renewed with its health and load. */
#pragma once

#include "control/node.h"

/* Sets `node->lease` and `node->redis`, whose sessions it turns into membership. */
void lease_start(struct node *node);

/* Ends the lease for good, so that no request waits for a control that has stopped. */
void lease_give_up(struct lease *lease);

bool lease_is_held(const struct lease *lease);

/* Whether the fleet has been told that it may place rooms here. */
bool lease_offers_rooms(const struct lease *lease);
