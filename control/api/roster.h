/* The `players` of a create. */
#pragma once

#include "control/api/request.h"

/* An error begins with the place, such as "players[2].role". */
bool roster_read(struct api_request *request, const json_t *players, struct error *error);

/* Once the settings are read: whether a room of that mode seats them all. */
bool roster_check(const struct api_request *request, struct error *error);
