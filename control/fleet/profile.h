/* What a node tells the fleet of itself with each heartbeat, and what placement goes by. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/health.h"

/* Whether some core could take the smallest of rooms. */
bool profile_has_space(const struct node *node);

json_t *profile_json(const struct node *node, const struct health *health, bool takes_rooms);
