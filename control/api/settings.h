/* A room's settings in JSON, both ways. */
#pragma once

#include "control/api/request.h"

/* After the players, whose number some defaults follow. Errors name the field. */
bool settings_read(struct api_request *request, struct error *error);

/* Those that mean something in the room, so that a create would take them as they are. */
json_t *settings_json(const struct room_settings *settings);
