/* This node's place in the fleet: a lease in Redis, renewed with its health and load. */
#pragma once

#include "control/node.h"

/* Sets `node->lease` and `node->redis`, whose sessions it turns into membership. */
void lease_start(struct node *node);

/* Ends the lease for good, so that no request waits for a control that has stopped. */
void lease_give_up(struct lease *lease);

/* Tells the fleet of a change at once, ahead of any script that is run after this call. */
void lease_announce(struct lease *lease);

bool lease_is_held(const struct lease *lease);

/* Why this node is kept out of the fleet, if another host has or may have its name; else NULL. */
const char *lease_name_conflict(const struct lease *lease);

/* Whether it is held, and Redis has answered the heartbeats in good time. */
bool lease_is_fresh(const struct lease *lease);

/* Whether Redis was slow or away just now, so that live nodes' leases may have lapsed. */
bool lease_saw_stall(const struct lease *lease);

/* Whether the fleet has been told that this node is healthy. */
bool lease_has_joined(const struct lease *lease);

/* False until the other nodes have had time to return to Redis, and to list their rooms. */
bool lease_trusts_directory(const struct lease *lease);
