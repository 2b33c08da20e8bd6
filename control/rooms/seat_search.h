/* Finding a player's seats on this node. Only the dataplane has their names. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/mirror.h"

enum { FOUND_SEATS_MAX = 100 };

/* Takes the array `seats`, which is NULL if the dataplane did not answer, or is being searched. */
typedef void seats_found(void *context, json_t *seats);

/* `player` is compared as name_fold() has it. `found` may run inside this call. */
void seats_search(struct mirror *mirror, const char *player, seats_found *found, void *context);
