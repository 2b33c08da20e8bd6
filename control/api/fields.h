/* The larger fields of a create: `players` and the settings. */
#pragma once

#include "control/api/request.h"

/* An error begins with the place, such as "players[2].role". */
bool roster_read(struct api_request *request, const json_t *players, struct error *error);

unsigned roster_count(const struct api_request *request, enum role role);

/* Once the settings are read: whether a room of that mode seats them all. */
bool roster_check(const struct api_request *request, struct error *error);

/* After the players, whose number some defaults follow. Errors name the field. */
bool settings_read(struct api_request *request, struct error *error);

/* Those that mean something in the room, so that a create would take them as they are. */
json_t *settings_json(const struct room_settings *settings);
