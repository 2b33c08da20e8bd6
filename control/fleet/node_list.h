/* The fleet's nodes, as the op `nodes` and the page /fleet give them. */
#pragma once

#include "control/fleet/peers.h"

/* For a reply of lua/nodes.lua, by which `peers` is refreshed too. */
json_t *node_list_json(struct peers *peers, const redisReply *reply);
