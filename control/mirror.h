/* Keeps control's picture of the rooms in step with the dataplane, whichever of them restarts. */
#pragma once

#include "control/node.h"

bool mirror_start(struct node *node, struct error *error);
