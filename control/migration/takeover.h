/* Players at a core that lacks their room: sends them on, has them wait, or takes the room over. */
#pragma once

#include "control/node.h"

void takeover_decide(struct node *node, unsigned core, const struct ipc_takeover_request *knock);
