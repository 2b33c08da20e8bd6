/* The fleet's list of which node has which room. It is only a copy, and each node mends its part.
 */
#pragma once

#include "control/node.h"

/* Lists the open room of this name, or takes the name off the list if this node has none. */
void directory_update(struct node *node, const char *name);

/* Lists all open rooms and removes the rest, once both Redis and the dataplane's rooms are known.
 */
void directory_rebuild(struct node *node);
