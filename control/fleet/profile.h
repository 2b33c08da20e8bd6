/* What a node tells the fleet of itself with each heartbeat, and what placement goes by. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/health.h"
#include "protocol/ticket.h"

/* Whether some core could take the smallest of rooms. */
bool profile_has_space(const struct mirror *mirror);

json_t *profile_json(const struct mirror *mirror, const struct fleet_keys *keys,
		     const struct health *health, bool takes_rooms,
		     const struct gateway_hints *gateway_hints);

bool profile_has_key(const json_t *profile, const struct fleet_key *key);
