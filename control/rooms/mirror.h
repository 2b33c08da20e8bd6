/* Keeps control's picture of the rooms in step with the dataplane, whichever of them restarts. */
#pragma once

#include "control/node.h"

bool mirror_start(struct node *node, struct error *error);

/* Frees a room here alone, or in the dataplane too. */
void mirror_forget(struct node *node, struct local_room *room);
void mirror_release(struct node *node, struct local_room *room);
